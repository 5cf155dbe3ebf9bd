"""The main window, and the frame around the tabs. Start at `frame.py`."""
