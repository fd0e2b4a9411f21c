"""Sending the messages that alerts write to the outbox. The server does it, through Apprise."""
