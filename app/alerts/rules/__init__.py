"""The rules for alerts, as pure functions. `derive` finds a series' problems, and `grouping` makes alerts of them."""
