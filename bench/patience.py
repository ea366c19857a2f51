"""A time limit for a peer that may never finish."""

import contextlib
import signal
from collections.abc import Iterator


class GaveUp(BaseException):
    """Not an Exception, which a peer would catch."""


def _give_up(*_: object) -> None:
    raise GaveUp


@contextlib.contextmanager
def time_limit(seconds: int) -> Iterator[None]:
    """Raises GaveUp in the block once that much time has passed."""
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
