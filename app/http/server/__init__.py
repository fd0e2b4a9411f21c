"""The web application as a whole, and putting it on a port."""
