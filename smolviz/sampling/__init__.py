"""From the model's scores to one token, in plain NumPy.

Read in this order: prediction, filters, distribution, ruler, draw.
"""
