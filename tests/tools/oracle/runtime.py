"""onnxruntime's CPU provider, on one thread and in a worker process, since some inputs crash or hang it."""

import faulthandler
import multiprocessing
import os
import resource
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import Any

import onnx
import onnxruntime

STDERR = 2


class Status(Enum):
    RAN = auto()
    FAILED = auto()
    NOT_LOADED = auto()
    CRASHED = auto()  # Or hung, or ran out of memory.


@dataclass
class Outcome:
    """A result is an array, a list for a sequence, or None for an empty optional."""

    status: Status
    message: str = ""
    results: dict[str, Any] = field(default_factory=dict)


def with_every_output(model: onnx.ModelProto) -> onnx.ModelProto:
    """Returns a copy whose outputs are those of all its nodes, with no declared types."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    graph = copy.graph
    del graph.output[:], graph.value_info[:]
    names = (name for node in graph.node for name in node.output if name)
    graph.output.extend(onnx.helper.make_empty_tensor_value_info(name) for name in names)
    return copy


def session_options(optimised: bool) -> onnxruntime.SessionOptions:
    """Unless `optimised`, the nodes run as they are written, whatever shapes the model declares."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if optimised:
        return options
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED  # The file's order.
    # Buffers are shared by ONNX's inferred shapes, which are not under test.
    options.enable_mem_reuse = options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    return options


def run_in_process(
    model: bytes, all_feeds: Sequence[Mapping[str, Any]], optimised: bool
) -> Iterator[Outcome]:
    options = session_options(optimised)
    try:
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=0)
    except Exception as error:  # noqa: BLE001, as its exceptions have no other base.
        yield from [Outcome(Status.NOT_LOADED, str(error))] * len(all_feeds)
        return
    names = [output.name for output in session.get_outputs()]
    for feeds in all_feeds:
        try:
            yield Outcome(Status.RAN, results=dict(zip(names, session.run(names, feeds), strict=True)))
        except Exception as error:  # noqa: BLE001
            yield Outcome(Status.CRASHED if "bad_alloc" in str(error) else Status.FAILED, str(error))


class Runtime:
    """A run may take `seconds`, and the worker `memory` bytes. The worker ends with this process."""

    def __init__(self, seconds: float = 600, memory: int = resource.RLIM_INFINITY) -> None:
        self.seconds, self.memory = seconds, memory
        self.worker: Any = None

    def serve(self, connection: Connection) -> None:
        self.connection.close()
        faulthandler.disable()
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDERR)
        resource.setrlimit(resource.RLIMIT_DATA, (self.memory, self.memory))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        onnxruntime.set_default_logger_severity(4)
        with suppress(EOFError):
            while True:
                for outcome in run_in_process(*connection.recv()):
                    connection.send(outcome)

    def start(self) -> None:
        context = multiprocessing.get_context("fork")
        self.connection, theirs = context.Pipe()
        self.worker = context.Process(target=self.serve, args=(theirs,), daemon=True)
        self.worker.start()
        theirs.close()

    def stop(self) -> None:
        self.worker.kill()
        self.worker.join()
        self.worker = None

    def receive(self) -> Outcome:
        try:
            if self.connection.poll(self.seconds):
                outcome: Outcome = self.connection.recv()
                return outcome
            message = "onnxruntime hung"
        except (EOFError, OSError):
            message = "onnxruntime crashed"
        self.stop()
        return Outcome(Status.CRASHED, message)

    def run(
        self, model: onnx.ModelProto, all_feeds: Sequence[Mapping[str, Any]], optimised: bool = False
    ) -> list[Outcome]:
        """Returns an outcome for each of the feeds."""
        serialized = model.SerializeToString()
        outcomes: list[Outcome] = []
        while len(outcomes) < len(all_feeds):
            # A kernel that damages the heap may bring the worker down only after its last answer.
            if self.worker is None or not self.worker.is_alive():
                self.start()
            with suppress(ConnectionError):
                self.connection.send((serialized, all_feeds[len(outcomes) :], optimised))
            while self.worker is not None and len(outcomes) < len(all_feeds):
                outcomes.append(self.receive())
        return outcomes
