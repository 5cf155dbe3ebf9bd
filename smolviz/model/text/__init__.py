"""From text to token ids and back. Start at `tokenizer.py`."""
