"""Training a small Llama in NumPy. Read `backpropagation.py`, then `adam.py` and `trainer.py`."""
