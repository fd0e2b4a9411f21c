"""Drawing an op's valid cases from its declared space, for `explore` and for the `edge` suite."""
