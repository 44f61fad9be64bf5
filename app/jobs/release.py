"""Which release this is."""


def version() -> str:
    """The installed release's number. Looking it up is slow, so that waits until it is asked."""
    from importlib.metadata import distributions

    return next((found.version for found in distributions(name="peanoseg")), "(not installed)")
