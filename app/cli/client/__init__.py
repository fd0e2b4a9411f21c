"""`opwatch run` and `opwatch import`: the commands that talk to a server over HTTP."""
