"""Slow work away from the session's thread, and how its results come back."""
