class InputError(Exception):
    """Something the user gave is wrong. The message names the cause and is shown as it is."""
