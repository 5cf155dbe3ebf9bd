"""All of Qt. `window.py` arranges the panels, and each panel draws part of the session."""
