"""The Why tab's question, its sweeps, and the parts that are switched off."""
