"""The session format. `schema.py` is what is on disk; the reader and writer convert it."""
