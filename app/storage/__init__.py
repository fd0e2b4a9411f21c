"""The tables, and storing and reading what is in them."""
