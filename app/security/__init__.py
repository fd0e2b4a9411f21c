"""Who may read and write, and how much one request may ask for."""
