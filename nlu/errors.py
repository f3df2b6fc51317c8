"""The exception whose message is shown to users."""


class InputError(ValueError):
    """An input is invalid. The message names the cause."""
