"""Alerts are derived from three kinds of fact: results, what people did, and which messages were written.

    results that count -> problems of a series -> groups with one cause -> + triage -> alerts -> messages

`rules` holds those steps as pure functions. The tables of problems and alerts are a cache of their answers, with stable
ids, and `rejudge` brings it up to date after any change. docs/design/alerts.md gives the rules.
"""
