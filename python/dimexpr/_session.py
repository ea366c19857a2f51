"""A context that lasts between calls, and who may use it when."""

from __future__ import annotations

import threading

from . import _native
from ._errors import StaleError

_NOTICE_SECONDS = 10.0
_CALL = object()
_awaited: dict[threading.Thread, Session] = {}  # By the thread that waits for it.


class Session:
    """`with session as native:` makes the calls inside one turn of this thread.

    `frames` lists what is under way, the innermost last: turns, and the trials, bodies and rules that hold the
    lock while the user's code runs. Code that interrupts a turn, as a `__del__` may, gets no turn of its own.
    """

    def __init__(self, limits: _native.Limits) -> None:
        self._native = _native.open_session(self, limits)
        self.lock = threading.RLock()
        self.holder: threading.Thread | None = None  # Of the lock.
        self.frames: list[object] = []
        self.borrowed: list[object] = []  # What the library calls back.
        self.dropped_groups: list[int] = []  # The addresses of those that wait to be freed.

    def __enter__(self) -> _native.Session:
        if not self.lock.acquire(blocking=False):
            self._wait()
        if not self.frames:
            self.holder = threading.current_thread()
        elif self.frames[-1] is _CALL or isinstance(self.frames[-1], RuleFrame):
            self.lock.release()
            raise RuntimeError(
                "a graph cannot be used in the middle of a call on it; a rule has only its site and operands"
            )
        self.frames.append(_CALL)
        return self._native

    def __exit__(self, *exception: object) -> None:
        self.frames.pop()
        if not self.frames:
            self.holder = None
        self.lock.release()

    def _wait(self) -> None:
        """Takes the lock however long that takes, unless it is sure never to be released."""
        me = threading.current_thread()
        try:
            _awaited[me] = self
            self._refuse_endless_wait(me)
            if self.lock.acquire(timeout=_NOTICE_SECONDS):
                return
            import logging  # Here, since it would add a tenth to the time of `import dimexpr`.

            # A wait on a future or a queue is hidden from us. A warning could be made an error, so this is logged.
            logging.getLogger("dimexpr").warning(
                "%s still waits for a graph that %s holds, and will hang if that waits for it",
                me,
                self.holder,
            )
            while not self.lock.acquire(timeout=_NOTICE_SECONDS):
                self._refuse_endless_wait(me)
        finally:
            _awaited.pop(me, None)

    def _refuse_endless_wait(self, me: threading.Thread) -> None:
        """No lock is needed: if the chain leads back here, each thread in it has been stuck since the copy."""
        awaited, holder = _awaited.copy(), self.holder
        if holder and not holder.is_alive() and holder is self.holder:
            raise RuntimeError("the thread that holds this graph has ended, as in a trial that it left open")
        while holder in awaited and holder is not me:
            holder = awaited.pop(holder).holder
        if holder is me:
            raise RuntimeError(
                "deadlock: the thread that holds this graph waits for one that this thread holds"
            )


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
