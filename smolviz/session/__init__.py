"""The window's state, with no Qt. Start at `session.py`.

An action changes the session, the session asks the worker, and a result announces a `Change`.
All state belongs to one thread; other threads reach it only through the `Mailbox`.
"""
