"""Why a kind of object could not be read."""


class WhyUnknown(str):
    """The sentence to print, with what a program needs to know of it beside it."""

    is_forbidden = False
    # Such as `'list' on pods in namespace shop`.
    missing_right = ""
    is_conversion_failure = False

    @classmethod
    def of(cls, why: str) -> "WhyUnknown":
        """Plain text, such as that a file has none, is none of these cases."""
        return why if isinstance(why, cls) else cls(why)


class NotInFile(WhyUnknown):
    """No read failed: whoever saved the file may have left the kind out."""
