"""The subcommands: the window's jobs with no window."""
