"""`opwatch up`: the server and its workers on this machine."""
