"""The Compare tab: the second model, both over the whole text, and whole answers."""
