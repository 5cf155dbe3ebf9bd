"""Controls that know nothing of the session."""
