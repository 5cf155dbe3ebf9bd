"""Keeping work: session files, autosaves and lessons. Start at `documents.py`."""
