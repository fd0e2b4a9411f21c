"""Number formats, and arithmetic that tracks how far a sound kernel's result may be off."""
