"""The pages before and after the layers, and those about the whole model."""
