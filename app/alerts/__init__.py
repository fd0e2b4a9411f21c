"""Alerts: what opens and resolves them, and the queries that read them."""
