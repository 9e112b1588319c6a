"""The one family of errors that wfstmt raises, and the logger for everything short of an error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

log = logging.getLogger("wfstmt")


class WfstmtError(Exception):
    """A failure that the user can mend. Its message is one line: the place, the cause and the remedy."""


class DataError(WfstmtError):
    """An input, a model or a weights file is damaged, or does not fit the others."""


class UsageError(WfstmtError):
    """The options are wrong, whatever the data."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, such as a file's name, before the message of a `DataError` raised in the block."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from None


@contextmanager
def malformed(message: str) -> Iterator[None]:
    """Raise a `DataError` if the block, which reads stored data, finds something missing or of the wrong kind."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise DataError(message) from None


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of wfstmt's extras, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(f"this needs {module} ({error}); in wfstmt's folder, run: pip install '.[{extra}]'") from None


def check_version(found: object, known: int) -> None:
    """Refuse what a later release stored."""
    if not isinstance(found, int) or not 1 <= found <= known:
        raise DataError(f"its format version is {found}, and this release reads up to {known}; upgrade wfstmt")


class SegmentsFailed(DataError):
    """With `keep_going`, some `segments` (counted from 1) were bad. All `lines` were still produced."""

    def __init__(self, segments: list[int], lines: list[str]) -> None:
        super().__init__(f"bad segments, given their first-pass output or none: {', '.join(map(str, segments))}")
        self.segments, self.lines = segments, lines
