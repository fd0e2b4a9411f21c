"""Why a result gets no bundle."""


class NoBundle(ValueError):
    """The message says why, in words for the user."""
