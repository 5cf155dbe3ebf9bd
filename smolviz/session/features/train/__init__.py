"""The Train tab: a training, its folder, its thread, and the looks at its checkpoints."""
