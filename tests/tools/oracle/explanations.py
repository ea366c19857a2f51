"""The disagreements with onnxruntime that are known and are there to stay. docs/limits.md has their counts."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from onnx import helper

from .graphs import all_nodes, with_nodes
from .runtime import Status
from .strictness import joins_unlike_parts
from .trial import Run
from .verdicts import Kind
from .written import ERRATIC


@dataclass(frozen=True)
class Sign:
    """How to tell that a disagreement has some cause."""

    kind: Kind
    operators: str  # A pattern for the whole name, less its domain.
    detail: str = ""  # A pattern for dimexpr's reason, or for onnxruntime's message.
    applies: Callable[[Run], bool] = bool

    def is_in(self, run: Run) -> bool:
        return bool(
            run.verdict.kind is self.kind
            and re.fullmatch(self.operators, run.node.op_type)
            and re.search(self.detail, run.verdict.detail)
            and self.applies(run)
        )


def has_small_computed_target(run: Run) -> bool:
    """Whether a size that is not a constant came out as 0 or -1. Inside a body that cannot be seen."""
    target, claim = run.operands[1], run.report.claims.get(run.node.input[1])
    if target is None or claim is None:
        return True
    formulas = claim.contents or []
    return any(size <= 0 and size != formula for size, formula in zip(target, formulas, strict=False))


def conflicts_with_a_reshape_in_a_body(run: Run) -> bool:
    graph = run.case.model.graph
    inner = {
        node.name for node in all_nodes(graph.node) if node.op_type == "Reshape" and node not in graph.node
    }
    return any(error["other_node"] in inner for error in run.report.entries("errors"))


def allows_zero(run: Run) -> bool:
    return any(attribute.name == "allowzero" and attribute.i for attribute in run.node.attribute)


def has_empty_operand(run: Run) -> bool:
    """Or an empty result. Inside a body neither can be seen."""
    operands = [operand for name, operand in zip(run.node.input, run.operands, strict=True) if name]
    values = operands + [run.values.get(name) for name in run.node.output]
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return any(item is None or np.size(item) == 0 for item in items)


def loads_without_shapes(run: Run) -> bool:
    """With no declared shapes, ONNX's inference has less to go on."""
    model = with_nodes(run.case.model, run.case.model.graph.node)
    for value in model.graph.input:
        if value.type.HasField("tensor_type"):
            value.type.tensor_type.ClearField("shape")
    return run.repeat_with(model).status is not Status.NOT_LOADED


def may_break_a_data_requirement(run: Run) -> bool:
    return not run.meets(run.report.entries("data_requirements"))


def draws_sizes(run: Run) -> bool:
    """So that the repeated run met a requirement on the data which the first one broke."""
    is_listed = any(entry["node"] == run.node.name for entry in run.report.entries("data_requirements"))
    return is_listed and any(ERRATIC.fullmatch(node.op_type) for node in all_nodes(run.case.model.graph.node))


def stacks_no_trips(run: Run) -> bool:
    """Whether a loop that is trusted to make a trip gave a result with no rows."""
    trusted = {entry["node"] for entry in run.report.entries("trusted") if "no trips" in entry["reason"]}
    results = (
        run.values.get(name)
        for node in run.case.model.graph.node
        if node.name in trusted
        for name in node.output
    )
    return any(isinstance(result, np.ndarray) and result.shape[:1] == (0,) for result in results)


def casts_what_is_not_finite(run: Run) -> bool:
    operands = (run.values.get(node.input[0]) for node in run.case.model.graph.node if node.op_type == "Cast")
    return any(x is not None and x.dtype.kind == "f" and not np.isfinite(x).all() for x in operands)


def has_cache_of_another_width(run: Run) -> bool:
    """Of MultiHeadAttention."""
    value, past = run.operands[2], run.operands[-1]
    if value is None or past is None:
        return True
    return bool(past.ndim == 4 and value.shape[-1] != past.shape[1] * past.shape[3])


def changes_a_state(run: Run) -> bool:
    """Whether the node is inside a Scan of the main graph that ends a state in another shape than it began."""
    for scan in run.case.model.graph.node:
        if scan.op_type == "Scan" and run.node in all_nodes([scan]):
            scanned = helper.get_node_attr_value(scan, "num_scan_inputs")
            states = zip(filter(None, scan.input[:-scanned]), scan.output, strict=False)
            return any(
                np.shape(run.values[last]) != np.shape(run.values.get(first, 0)) for first, last in states
            )
    return False


def has_no_kernel(run: Run) -> bool:
    return not run.node.domain and run.case.model.opset_import[0].version >= 25


def gives_a_function_an_empty_operand(run: Run) -> bool:
    """Of Attention, in the main graph. What follows it is then wrong too."""
    model = run.case.model
    names = (name for node in model.graph.node if node.op_type == "Attention" for name in node.input)
    return model.opset_import[0].version >= 25 and any(
        np.size(run.values.get(name, 0)) == 0 for name in names
    )


ALARM, MISSED, WRONG, NOT_LOADED = Kind.FALSE_ALARM, Kind.NOT_EXCLUDED, Kind.WRONG, Kind.NOT_LOADED
ANY = ".*"
# The kernels that return early, or read past the end, where an operand is empty.
LAX_WHEN_EMPTY = (
    "ConcatFromSequence|Loop|Scan|Expand|CumSum|CumProd|Softmax|LogSoftmax|Hardmax|QLinearSoftmax|STFT"
    "|Conv|ConvInteger|FusedConv|QLinearConv|RotaryEmbedding|MatMulNBits|MatMulIntegerToFloat"
    "|DynamicQuantizeMatMul|LayerNormalization|.*MultiHeadAttention|Q?EmbedLayerNormalization"
)

CAUSES = {
    "onnxruntime skips its checks on an empty tensor": [
        Sign(ALARM, LAX_WHEN_EMPTY, applies=has_empty_operand),
        Sign(ALARM, ANY, applies=joins_unlike_parts),
        Sign(WRONG, ANY, applies=joins_unlike_parts),
    ],
    "onnxruntime runs the operator as a function, whose parts check less": [
        Sign(ALARM, "NegativeLogLikelihoodLoss|SoftmaxCrossEntropyLoss|CenterCropPad|GroupNormalization"),
        Sign(ALARM, "Attention|LinearAttention|CausalConvWithState", applies=has_no_kernel),
    ],
    "onnxruntime runs Attention as a function, whose Reshapes misread an empty axis": [
        Sign(kind, ANY, applies=gives_a_function_an_empty_operand) for kind in (MISSED, WRONG, ALARM)
    ],
    "onnxruntime runs a node that breaks its specification": [
        Sign(
            ALARM,
            "Compress|ConstantOfShape|Resize|STFT|SplitToSequence|EmbedLayerNormalization",
            "must have rank",
        ),
        Sign(ALARM, "MelWeightMatrix", "is negative|must be a scalar"),
        Sign(ALARM, "NonMaxSuppression|SequenceAt|SequenceErase|SequenceInsert", "exactly one element"),
        Sign(ALARM, "Reduce.*|Arg.*", "does not exist in a tensor of rank 0"),
        Sign(ALARM, "Inverse"),
        Sign(ALARM, "Expand|AffineGrid", "is negative"),
        Sign(ALARM, "GatherND|RoiAlign", "input 0 must have rank"),
        Sign(ALARM, "TreeEnsemble.*", "must have rank 2"),
        Sign(ALARM, "Pad", "given twice"),
        Sign(ALARM, "Loop", "cannot stack"),  # It compares only the numbers of elements.
        Sign(ALARM, "MultiHeadAttention", "of `past_value`|head size", has_cache_of_another_width),
        Sign(ALARM, "Resize", "of `sizes` is negative"),
        Sign(ALARM, "MatMulIntegerToFloat", "does not broadcast to the result"),
    ],
    "onnxruntime works out a Reshape's -1 beside a 0 under `allowzero`": [
        Sign(ALARM, "Reshape", "work out the -1", allows_zero),
    ],
    "a Reshape target that may be 0 must be at least 1": [
        Sign(ALARM, "Reshape", "would mean the input's size"),
        Sign(ALARM, "Reshape", applies=has_small_computed_target),
        Sign(ALARM, ANY, applies=conflicts_with_a_reshape_in_a_body),
    ],
    "ONNX's own inference refuses the model": [
        Sign(NOT_LOADED, "If|Loop|Scan|Flatten|StringNormalizer|Range|STFT", "ShapeInferenceError"),
        Sign(NOT_LOADED, ANY, "InferenceError", loads_without_shapes),
    ],
    "onnxruntime sizes a Scan's outputs by ONNX's own inference": [
        Sign(MISSED, "Scan|Identity", "must have the shape set|Destination size|shape from first output"),
        Sign(MISSED, "Identity", "Tensor shape.Size|pre-allocated"),
        Sign(ALARM, "Scan", "changes the shape of a state"),
        Sign(ALARM, ANY, applies=changes_a_state),
    ],
    "a requirement on the data is listed at another node than the one that fails": [
        Sign(MISSED, ANY, applies=may_break_a_data_requirement),
    ],
    "a random operator draws other numbers when the run is repeated": [
        Sign(MISSED, ANY, applies=draws_sizes),
    ],
    "onnxruntime loses a branch that it has loaded": [Sign(MISSED, "If", "SessionState was not found")],
    "the node fails on the CPU's size of block, or on a quantisation's scale": [
        Sign(MISSED, ANY, "MlasNchwcGetBlockSize|out of computation range"),
    ],
    "a loop makes no trips, which is listed as taken on trust": [
        Sign(WRONG, ANY, applies=stacks_no_trips),
        Sign(ALARM, ANY, applies=stacks_no_trips),
    ],
    "a NaN or an infinity is cast to an integer, which is undefined": [
        Sign(WRONG, ANY, "holds", casts_what_is_not_finite),
        Sign(ALARM, "Gather.*|Scatter.*", "index", casts_what_is_not_finite),
    ],
}


def explanation_of(run: Run) -> str | None:
    return next((cause for cause, signs in CAUSES.items() if any(sign.is_in(run) for sign in signs)), None)
