"""Loading a model, and keeping it in agreement with the text."""
