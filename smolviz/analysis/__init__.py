"""The jobs, with no session and no window. The API, the subcommands and the window call them.

Start at `generate.py`.
"""
