"""One file per panel. Panels read the session and act on it; they never call each other."""
