"""Running a graph with its key/value cache. Start at `engine.py`."""
