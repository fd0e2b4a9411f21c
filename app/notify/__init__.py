"""Messages: written to an outbox with their alert, and sent from there by the server, through Apprise."""
