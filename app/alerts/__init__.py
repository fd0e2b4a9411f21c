"""Alerts, from a run's results to triage. docs/design/alerts.md gives the rules, and detect.py runs these steps:

1. loading reads each series' newest points and its spells. A spell is a stretch in which a series was bad.
2. judging asks correctness, coverage, nodes and performance, which end spells and return findings.
3. evidence weighs the findings against re-measurements.
4. grouping files them under alerts, by their causes.
5. plans and absences add what concerns the run as a whole.
6. lifecycle resolves or reopens the alerts, and outbox writes their messages.

revision repeats these steps for series whose past has changed.
"""
