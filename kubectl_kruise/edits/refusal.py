"""How an edit says that it cannot be made."""


class EditRefused(Exception):
    """An object is not in a state for the edit. The text continues a sentence that starts with the object's name."""
