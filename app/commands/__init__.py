"""What the commands that work on this machine do. app/cli.py has their options."""
