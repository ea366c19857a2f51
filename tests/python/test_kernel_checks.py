"""Each layer, attention and quantised operator against the input checks of onnxruntime's kernel for it."""

import os
import random
import re

import onnx
import pytest
from kernel_samples import SAMPLERS
from onnx import parser
from oracle.report import Report
from sweep_operator import FLAG, Sweep, damage

ROUNDS = int(os.environ.get("DIMEXPR_ROUNDS", "12"))

# What the rules refuse though onnxruntime runs it: the operator, and the rule's reason.
# The kernel returns early if there is nothing to compute, before some of its checks.
UNCHECKED_IF_EMPTY = [
    ("DynamicQuantizeMatMul|MatMulIntegerToFloat", "zero_point|bias"),
    ("MatMulNBits", "`B`|g_idx"),
    ("QAttention", "the mask must have rank|the batch is empty"),
    ("MultiHeadAttention|GroupQueryAttention", "is empty|multiple of the number of heads|stacked keys"),
    ("SparseAttention", "total_sequence_length"),
    ("microsoft.M?RotaryEmbedding", "no angles|mrope_section"),
]
# The kernel lacks the check, and reads the operand in a shape that it does not have.
UNCHECKED = [
    ("MultiHeadAttention", "axis 3 of `past_value`"),
    ("DecoderMaskedMultiHeadAttention|SparseAttention", "multiple of the number of heads"),
    ("GroupQueryAttention|SparseAttention", "must have rank 2"),
    ("DynamicQuantizeMatMul|MatMulIntegerToFloat", "does not broadcast to the result"),
    ("QLinearSoftmax", "is empty"),
    ("MelWeightMatrix", "`dft_length` is negative"),
]


def is_explained(node, kind, reason):
    if kind == "not excluded":
        # Operands that pass every check, but on which the kernel crashes.
        return reason in ("onnxruntime crashed", "onnxruntime hung")
    has_empty = any(operand.array.size == 0 for _, operand in node.operands())
    known = UNCHECKED + UNCHECKED_IF_EMPTY * has_empty
    return kind == "false alarm" and any(
        re.search(op, node.op) and re.search(why, reason) for op, why in known
    )


@pytest.mark.parametrize("sample", SAMPLERS, ids=lambda sample: sample.__name__)
def test_rule_makes_the_checks_of_the_kernel(sample, tmp_path):
    sweep = Sweep(os.environ["DIMEXPR"], tmp_path)
    faults = []
    for seed in range(ROUNDS):
        r = random.Random(seed)
        valid = sample(r)
        for node in (valid, damage(valid, r), damage(valid, r)):
            faults += (
                f"{node}: {kind}: {why}"
                for kind, why in sweep.faults(node)
                if not is_explained(node, kind, why)
            )
    assert faults == []
    assert sweep.ran > 0
    assert sweep.failed > 0


POOLED = parser.parse_model("""
<ir_version: 10, opset_import: ["": 17]>
pooled (float[1, 4, h, 8] x) => (float[1, 4, 4] y) <int64[3] flat = {1, 4, 4}> {
    pool = AveragePool<kernel_shape = [3, 2], strides = [3, 2]>(x)
    y = Reshape(pool, flat)
}""")


@pytest.mark.parametrize(("options", "heights"), [((), [3, 4, 5]), (FLAG, [1, 2, 3, 4, 5])])
def test_binding_a_size_agrees_with_declaring_it(options, heights, tmp_path):
    path = tmp_path / "pooled.onnx"
    onnx.save(POOLED, path)
    for h in range(8):
        for given in (("--bind", f"h={h}"), ("--input", f"x=[1,4,{h},8]")):
            report = Report(os.environ["DIMEXPR"], path, *given, *options)
            assert (report.entries("errors") == []) == (h in heights), given
            assert h not in heights or report.claims["pool"].shape == [1, 4, 1, 4]
