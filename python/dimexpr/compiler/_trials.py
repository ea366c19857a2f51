"""The two scopes whose nodes may be taken back: trials, and calls of a body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self, final

from .. import _native
from ._attributes import Body
from ._handles import GraphState, Value, values_at


@final
class Trial:
    """`with graph.trial() as trial:` keeps what the block adds, unless it raises or calls `rollback`.

    Trials nest. Other threads wait until the block ends.
    """

    def __init__(self, state: GraphState) -> None:
        self._state = state
        self._kept: int | None = None  # While it is open: how many handles are older.

    def __enter__(self) -> Self:
        session = self._state.session
        with session as native:
            if self._kept is not None:
                raise RuntimeError("this trial is open already")
            _native.start_trial(native, self._state.address)
            self._kept = len(self._state.serials)
            session.lock.acquire()
            session.frames.insert(-1, self)
        return self

    def __exit__(self, exception_class: type[BaseException] | None, *details: object) -> None:
        if self._kept is not None:
            self._end(keeps=exception_class is None)

    def rollback(self) -> None:
        """Ends the trial now, and drops its nodes, values, facts, requirements and warnings."""
        if self._kept is None:
            raise RuntimeError("this trial is not open")
        self._end(keeps=False)

    def _end(self, keeps: bool) -> None:
        state, session = self._state, self._state.session
        with session as native:
            if self._kept is None or session.frames[-2] is not self:
                raise RuntimeError("a trial cannot end before the trials and bodies inside it")
            if keeps:
                _native.commit(native, state.address)
            else:
                state.keep_first(self._kept)
                _native.rollback(native, state.address)
            self._kept = None
            del session.frames[-2]
            session.lock.release()


def _result_addresses(state: GraphState, body: Body, returned: Value | Sequence[Value]) -> list[int]:
    results = list(returned) if isinstance(returned, Sequence) else [returned]
    if len(results) != body.results:
        raise ValueError(f"the body was declared with results={body.results}, but returned {len(results)}")
    with state.session:
        return [Value._address_of(result, state) for result in results]


def run_body(state: GraphState, body: Body, arguments: tuple[int, ...]) -> list[int]:
    """The library may discard any call without notice, so the handles of each end with it."""
    frames, kept = state.session.frames, len(state.serials)
    depth = len(frames)
    frames.append(body)
    state.open_bodies += 1
    try:
        state.admit(arguments)
        results = _result_addresses(state, body, body.function(*values_at(state, arguments)))
        if len(frames) > depth + 1:
            raise RuntimeError("a body must end the trials that it starts")
        return results
    finally:
        try:
            while isinstance(frames[-1], Trial):
                frames[-1].rollback()
        finally:
            state.keep_first(kept)
            state.open_bodies -= 1
            del frames[depth:]
