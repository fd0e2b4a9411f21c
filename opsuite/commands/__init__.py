"""The commands that need no server: `check`, `explore`, `verify` and `repro`."""
