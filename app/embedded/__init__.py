"""`opwatch up`: the server and one worker on this machine."""
