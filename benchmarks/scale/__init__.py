"""The service with years of history. Every result here is generated; none was measured."""
