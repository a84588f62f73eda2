"""The errors that reach the user as one line, with no traceback."""

# What reading a field of the wrong type raises. A file can hold one, and so can a CRD with no schema.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class UserError(Exception):
    """Names the thing and the cause in `message`, and the next step in `remedy`."""

    def __init__(self, message: str, *, remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message}; {self.remedy}" if self.remedy else self.message


class InvalidField(UserError):
    """A value in an object that cannot be acted on."""

    def __init__(self, path: str, problem: str, *, remedy: str = "") -> None:
        super().__init__(f"{path}: {problem}", remedy=remedy)
        self.path = path
        self.problem = problem
