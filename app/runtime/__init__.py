"""What a server or worker process opens when it starts: database, broker, logs and background threads."""
