"""Runs that repeat. The database holds when each is due, so any number of servers may fire them."""
