"""All of Qt. `window/` frames the `tabs/`, which lay out `panels/`, which draw the session."""

# Import this package before any thread starts. As it loads, Shiboken walks sys.modules and edits
# sys.meta_path, so another thread's import can abort the program or miss its module.
import shiboken6  # noqa: F401
