"""A run from request to end. The database owns its state; the broker only wakes workers."""
