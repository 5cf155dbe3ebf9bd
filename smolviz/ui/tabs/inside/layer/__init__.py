"""The pages about one layer."""
