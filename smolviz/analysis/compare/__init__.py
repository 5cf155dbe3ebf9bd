"""Scoring a text of any length, by one model or two, and whole answers. Start at `windows.py`."""
