import smolviz  # noqa: F401  It sets the switches that Qt and ONNX Runtime read on import.
