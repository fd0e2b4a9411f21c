"""Keeping a database useful for years: deleting, archiving idle tracks, and thinning old results."""
