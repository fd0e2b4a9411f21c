"""`opwatch demo`: a kernel runs clean, a wrong and a slow version replace it, and the alerts appear."""
