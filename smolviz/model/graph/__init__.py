"""Writing and opening a model's ONNX graph. Start at `operations.py`."""
