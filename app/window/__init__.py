"""The desktop window: thin widgets over the state in `app.state`."""

from .launching import launch

__all__ = ["launch"]
