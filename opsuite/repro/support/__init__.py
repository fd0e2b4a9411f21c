"""What repro.py stands on. This folder is copied into each bundle, so it imports nothing of opwatch."""
