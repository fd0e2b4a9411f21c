"""`opwatch compare`, `upgrade` and `bisect`: what changed between two versions, and where. They need no server."""
