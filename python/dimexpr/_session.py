"""A context that lasts between calls, and who may use it when."""

from __future__ import annotations

import threading

from . import _native
from ._errors import StaleError

_PATIENCE_SECONDS = 10.0
_CALL = object()


class Session:
    """`with session as native:` makes the calls inside one turn of this thread.

    `frames` lists what is under way, the innermost last: turns, and the trials, bodies and rules that hold the
    lock while the user's code runs. Code that interrupts a turn, as a `__del__` may, gets no turn of its own.
    """

    def __init__(self, limits: _native.Limits) -> None:
        self._native = _native.open_session(self, limits)
        self.lock = threading.RLock()
        self.frames: list[object] = []
        self.borrowed: list[object] = []  # What the library calls back.
        self.dropped_groups: list[int] = []  # The addresses of those that wait to be freed.

    def __enter__(self) -> _native.Session:
        while not self.lock.acquire(timeout=_PATIENCE_SECONDS):
            if any(frame is not _CALL for frame in tuple(self.frames)):
                raise RuntimeError(
                    "another thread has long been in a trial, a rule or a body of this graph, "
                    "and may be waiting for this one"
                )
        if self.frames and (self.frames[-1] is _CALL or isinstance(self.frames[-1], RuleFrame)):
            self.lock.release()
            raise RuntimeError(
                "a graph cannot be used in the middle of a call on it; a rule has only its site and operands"
            )
        self.frames.append(_CALL)
        return self._native

    def __exit__(self, *exception: object) -> None:
        self.frames.pop()
        self.lock.release()


class RuleFrame:
    """One run of a rule. `with frame as native:` is a turn within it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.thread = threading.get_ident()
        self.has_ended = False

    def __enter__(self) -> _native.Session:
        if self.has_ended:
            raise StaleError("the rule that had this site or operand has returned")
        if self.thread != threading.get_ident() or self.session.frames[-1] is not self:
            raise RuntimeError("only the rule that was given a site may use it, and only in its own thread")
        self.session.frames.append(_CALL)
        return self.session._native

    def __exit__(self, *exception: object) -> None:
        self.session.frames.pop()
