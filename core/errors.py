"""The two ways in which a call ends early."""


class InputError(ValueError):
    """A file, an array or an option that cannot be used. The message is one line, fit to show."""


class Cancelled(Exception):  # noqa: N818 - cancelling is not an error
    """Raise this from a progress callback to stop the work."""
