"""The pyqtgraph charts. They know nothing of the session."""
