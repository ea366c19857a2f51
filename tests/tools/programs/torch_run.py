"""Runs an exported program on real tensors, and notes what every node gives."""

# Without PyTorch, Interpreter has no type.
# mypy: disallow-subclassing-any=False

import io
import operator
from collections.abc import Iterator
from contextlib import redirect_stderr
from dataclasses import dataclass
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.fx import Interpreter, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols


@dataclass(frozen=True)
class Seen:
    dtype: str
    shape: list[int]
    data_dependent: bool


@dataclass(frozen=True)
class Failure:
    node: str
    error: str
    # Other contents might have passed, so the sizes are not to blame.
    data_dependent: bool = False


def tensors_of(node: Node, real: Any) -> Iterator[tuple[str, torch.Tensor, Any]]:
    """Each tensor of a result, with its name in the archive and what export traced for it."""
    traced = node.meta.get("val")
    if isinstance(real, torch.Tensor):
        yield node.name, real, traced
    elif isinstance(real, list | tuple) and isinstance(traced, list | tuple):
        taken = {user.args[1] for user in node.users if user.target is operator.getitem}
        for index, (item, traced_item) in enumerate(zip(real, traced, strict=False)):
            if index not in taken and isinstance(item, torch.Tensor):
                yield f"{node.name}_unused_{index}", item, traced_item


def follows_data(traced: Any) -> bool:
    if isinstance(traced, torch.Tensor):
        return bool(free_unbacked_symbols(traced.shape))
    symbolic = isinstance(traced, torch.SymInt | torch.SymBool | torch.SymFloat)
    return symbolic and bool(free_unbacked_symbols(traced))


def may_fail_on_data(node: Node) -> bool:
    if node.target in (torch.ops.higher_order.cond, torch.ops.higher_order.while_loop):
        return True
    return any(follows_data(source.meta.get("val")) for source in node.all_input_nodes)


class Observer(Interpreter):
    def __init__(self, program: ExportedProgram) -> None:
        super().__init__(program.graph_module)
        self.extra_traceback = False
        self.seen: dict[str, Seen] = {}
        self.current: Node = next(iter(program.graph.nodes))

    def run_node(self, node: Node) -> Any:
        self.current = node
        result = super().run_node(node)
        if node.op == "call_function":
            for name, real, traced in tensors_of(node, result):
                dtype = str(real.dtype).removeprefix("torch.").replace("_", "")
                self.seen[name] = Seen(dtype, list(real.shape), follows_data(traced))
        return result


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]


class Runner:
    """`program.module()` decides whether a run works, since only it checks the guards."""

    def __init__(self, program: ExportedProgram) -> None:
        self.program = program
        self.module = program.module()

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Seen] | Failure:
        # The program may change its inputs in place, even their shapes.
        copied_args, copied_kwargs = torch.utils._pytree.tree_map_only(
            torch.Tensor, torch.clone, (args, kwargs)
        )
        try:
            # fx prints the source around a line that fails.
            with redirect_stderr(io.StringIO()):
                self.module(*copied_args, **copied_kwargs)
        except Exception as error:  # noqa: BLE001 - operators and guards raise every kind.
            if str(error).startswith("Guard failed"):
                return Failure("guards", first_line(error))
            outcome = self.observe(args, kwargs)
            return outcome if isinstance(outcome, Failure) else Failure("guards", first_line(error))
        return self.observe(args, kwargs)

    def observe(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Seen] | Failure:
        observer = Observer(self.program)
        try:
            observer.run(
                *self.lifted(), *torch.utils._pytree.tree_leaves((args, kwargs)), enable_io_processing=False
            )
        except Exception as error:  # noqa: BLE001
            return Failure(observer.current.name, first_line(error), may_fail_on_data(observer.current))
        return observer.seen

    def lifted(self) -> list[Any]:
        """The effect tokens, parameters, buffers and constants, which come before the user's inputs."""
        state = {**self.program.state_dict, **self.program.constants}
        specs = [
            spec for spec in self.program.graph_signature.input_specs if spec.kind != InputKind.USER_INPUT
        ]
        return [torch.empty(0) if spec.kind == InputKind.TOKEN else state[spec.target] for spec in specs]
