"""Looking inside a running model. Start at `diagram.py`. Layers and heads count from 0 here."""
