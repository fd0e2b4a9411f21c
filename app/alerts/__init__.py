"""Alerts, from a run's results to triage. docs/alerts.md gives the rules, and detect.py runs these steps:

1. loading reads each series' newest points; history tells their nodes and stacks apart.
2. correctness, coverage, nodes and performance (after screening) end bad spells and return findings.
3. evidence weighs the findings against re-measurements.
4. grouping files them under alerts, by their causes, and writes each alert's summary.
5. plans and absences add what concerns the run as a whole.
"""
