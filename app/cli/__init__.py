"""The `opwatch` command. `main.py` lists the commands, and the other modules carry them out."""
