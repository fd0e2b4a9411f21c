"""Alerts, from a run's results to triage. detect.py shows how the parts fit, and docs/alerts.md gives the rules."""
