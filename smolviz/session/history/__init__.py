"""What a person has made: the tree of texts, its undo list, and experiments."""
