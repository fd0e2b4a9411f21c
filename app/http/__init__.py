"""What the API and the pages share: who may ask, how much, and what handlers are given."""
