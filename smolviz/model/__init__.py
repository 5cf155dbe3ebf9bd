"""Finding a model's files, building its graph, and running it. Start at `load.py`."""
