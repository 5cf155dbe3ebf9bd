"""Following, answering and writing lessons. Start at `runner.py`."""
