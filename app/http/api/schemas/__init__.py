"""The bodies of requests and replies, a module for each resource."""
