"""The base of every failure that is shown to a person."""


class PilotageError(Exception):
    """An expected failure. Its message gives the cause, then the next step, and never holds a secret's value.

    Anything else that is raised is a bug, and its text is not shown.
    """
