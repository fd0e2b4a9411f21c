"""Downloads: whole lists as one CSV or JSON file."""
