"""Where a model's files are, which revision they are, and the room that they take."""
