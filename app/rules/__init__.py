"""Pure rules, which need neither a database nor a request: outcomes, limits, histories and verdicts."""
