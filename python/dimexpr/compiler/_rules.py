"""Shape rules that are written in Python."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, final

from .. import _native
from .._errors import ShapeError, UndefinedError
from .._formula import Condition, Formula, FormulaLike, text_of
from .._report import number_of, numbers_of
from .._session import RuleFrame, Session
from ._attributes import NEWEST_VERSION, Attribute, attribute_specs, attributes_at
from ._types import Sizes, Type, spec_of, tensor_spec, type_at


@final
class Operand:
    """An input of the node that a rule infers, or an output of one of its steps."""

    def __init__(self, site: Site, address: int, index: int | None) -> None:
        self._site, self._address = site, address
        self._index = index  # Among the node's inputs.

    def _type_address(self) -> int:
        if self._index is not None:
            return int(self._site._call("input_type", self._index))
        with self._site._frame as native:
            return _native.value_type(native, self._address)

    @property
    def type(self) -> Type:
        """Its formulas are simplified under the facts so far."""
        address = self._type_address()
        with self._site._frame as native:
            return type_at(native, address)

    @property
    def dtype(self) -> str | None:
        return self.type.dtype

    @property
    def shape(self) -> Sizes:
        """An unknown rank stops the rule, and the node is listed as unchecked."""
        shape = self.type.shape
        if shape is None:
            self._site._call("stop")
        assert shape is not None
        return shape

    @property
    def contents(self) -> Sizes | None:
        """The elements of a small tensor. An input's untracked integers and booleans become fresh symbols."""
        if self._index is None:
            return self.type.contents
        return numbers_of(self._site._call("input_contents", self._index))


@final
class Site:
    """One node while its rule runs. It goes stale when the rule returns."""

    def __init__(self, frame: RuleFrame, address: int, node: int) -> None:
        self._frame, self._address = frame, address
        with frame as native:
            _, self._op, self._version = _native.node_fields(native, node)
            self._attributes = attributes_at(native, node)
            self._output_count = len(_native.node_outputs(native, node))

    @property
    def op(self) -> str:
        return self._op

    @property
    def version(self) -> int | None:
        """None is the newest."""
        return None if self._version == NEWEST_VERSION else self._version

    @property
    def attributes(self) -> dict[str, Any]:
        """As `Node.attributes`."""
        return dict(self._attributes)

    @property
    def output_count(self) -> int:
        return self._output_count

    def require(self, condition: Condition, message: str) -> None:
        """Proved: dropped. Never true: the node's error, with `message` as its headline. Otherwise kept."""
        self._call("require", text_of(condition), message)

    def decide(self, condition: Condition) -> bool | None:
        """True if the condition always holds under the facts so far, False if it never does, else None."""
        answer: bool | None = self._call("decide", text_of(condition))
        return answer

    def in_case(self, condition: Condition) -> bool:
        """Whether the condition holds. If the facts leave that open, the rule runs again for each answer."""
        return bool(self._call("in_case", text_of(condition)))

    def broadcast(self, a: Iterable[FormulaLike], b: Iterable[FormulaLike]) -> Sizes:
        """Requires that two shapes broadcast together, and returns the result."""
        return tuple(map(number_of, self._call("broadcast", tensor_spec(None, a), tensor_spec(None, b))))

    def fresh_size(self, min: FormulaLike | None = None, max: FormulaLike | None = None) -> int | Formula:
        """A new symbol for a size that depends on contents, with its inclusive bounds."""
        return number_of(self._call("fresh_size", *(None if x is None else text_of(x) for x in (min, max))))

    def set_multiply_adds(self, count: FormulaLike) -> None:
        """States those of the node, without its steps'. Otherwise `Graph.cost` lists the node as uncounted."""
        self._call("set_multiply_adds", text_of(count))

    def step(
        self,
        op: str,
        inputs: Iterable[Operand | None],
        attributes: Mapping[str, Attribute | None] | None = None,
        *,
        outputs: int = 1,
        version: int | None = None,
    ) -> tuple[Operand, ...]:
        """Runs another operator's rule. The graph does not list the step, and its requirements are the node's."""
        addresses = [0 if given is None else self._own(given)._address for given in inputs]
        spec = (
            op,
            NEWEST_VERSION if version is None else version,
            addresses,
            attribute_specs(attributes, None),
        )
        node = self._call("step", spec, outputs)
        with self._frame as native:
            return tuple(Operand(self, address, None) for address in _native.node_outputs(native, node))

    def apply(
        self, op: str, /, *inputs: Operand | None, version: int | None = None, **attributes: Attribute | None
    ) -> Operand:
        """As `step`, with one output."""
        return self.step(op, inputs, attributes, version=version)[0]

    def _call(self, name: _native.SiteCall, *arguments: object) -> Any:
        with self._frame as native:
            return _native.at_site(native, self._address, name, arguments)

    def _own(self, given: Operand) -> Operand:
        if not isinstance(given, Operand):
            raise TypeError(f"expected an Operand, not {type(given).__name__}")
        if given._site is not self:
            with given._site._frame:  # It raises if the operand is stale, or of a rule further out.
                raise ValueError("this Operand is of another rule")
        return given


Output: TypeAlias = Type | str | Operand | None
RuleFunction: TypeAlias = Callable[..., Output | Sequence[Output]]


@dataclass(frozen=True, slots=True)
class Rule:
    """An operator's shape rule, for `Graph(rules=...)`. `rule` makes one."""

    op: str
    signature: str
    function: RuleFunction
    since: int | None = None

    def _infer(self, site: Site, node: int) -> None:
        with site._frame as native:
            addresses = _native.node_inputs(native, node)
        inputs = [None if at is None else Operand(site, at, index) for index, at in enumerate(addresses)]
        returned = self.function(site, *inputs)
        outputs = returned if isinstance(returned, Sequence) and not isinstance(returned, str) else [returned]
        for index, output in enumerate(outputs):
            if output is not None:
                spec = site._own(output)._type_address() if isinstance(output, Operand) else spec_of(output)
                site._call("set_output", index, spec)

    def _run(self, session: Session, address: int, node: int) -> None:
        frame = RuleFrame(session)
        depth = len(session.frames)
        try:
            session.frames.append(frame)
            site = Site(frame, address, node)
            try:
                self._infer(site, node)
            except (ShapeError, UndefinedError) as error:
                # A site raises ShapeError once its rule has stopped, for this or an earlier cause.
                with contextlib.suppress(ShapeError, UndefinedError):
                    site._call("reject", str(error))
        finally:
            frame.has_ended = True
            del session.frames[depth:]


def rule(op: str, signature: str, *, since: int | None = None) -> Callable[[RuleFunction], Rule]:
    """Makes a Rule of a function that takes a Site and an Operand for each input, and returns the outputs' types.

    Args:
        op: It replaces any built-in operator of this name.
        signature: The operands, which are checked first, and the results' dtypes: "T:float, T, index? -> T".
        since: The first version that it applies to.
    """
    return lambda function: Rule(op, signature, function, since)


def register(session: Session, rules: Iterable[Rule]) -> None:
    for given in rules:
        if not isinstance(given, Rule):
            raise TypeError(f"expected a Rule, not {type(given).__name__}")
        run = given._run
        session.borrowed.append(run)
        with session as native:
            since = -NEWEST_VERSION - 1 if given.since is None else given.since
            _native.register_rule(native, given.op, since, given.signature, run)
