"""What tabs are made of. Panels read the session and act on it; they never call each other."""
