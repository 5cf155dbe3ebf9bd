"""What changes scores or cuts tokens. `table.py` lists them."""
