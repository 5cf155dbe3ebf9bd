"""Controls that know nothing of the text or the model."""
