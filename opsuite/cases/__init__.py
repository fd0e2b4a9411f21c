"""Cases: what they are, where they come from, and what a backend is told about one."""
