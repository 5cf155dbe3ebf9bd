"""One file or folder for each tab, named as in `session.view.Tab`."""
