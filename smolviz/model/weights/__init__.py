"""Weights that are not plain safetensors: GGUF files, LoRA adapters, and rounded copies."""
