"""One file for each thing that the window does with the session."""
