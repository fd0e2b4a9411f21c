"""The pure rules of comparing: pairing results, judging a pair, measuring again, the gate and the search."""
