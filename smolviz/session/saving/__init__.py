"""Keeping work: session files, autosaves and exports. Start at `documents.py`.

`schema.py` is what is on disk. `writer.py` and `reader.py` go to and from the run-time types.
"""
