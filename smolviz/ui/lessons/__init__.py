"""A lesson beside the window: its page, its contents, handing it in, and writing one."""
