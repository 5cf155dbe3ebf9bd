"""Other programs: their defaults, and writing and reading their settings."""
