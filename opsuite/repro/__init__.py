"""Bug reports. `bundle.py` writes a folder with a report and a script, and `harness.py` is what that script runs."""
