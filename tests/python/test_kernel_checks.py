"""Each layer, attention and quantised operator against the input checks of onnxruntime's kernel for it."""

import os
import random
import re

import pytest
from kernel_samples import SAMPLERS
from sweep_operator import Sweep, damage

ROUNDS = int(os.environ.get("DIMEXPR_ROUNDS", "12"))

# What the rules refuse though onnxruntime runs it: the operator, and the rule's reason.
# The kernel returns early if there is nothing to compute, before some of its checks.
UNCHECKED_IF_EMPTY = [
    ("DynamicQuantizeMatMul|MatMulIntegerToFloat", "zero_point|bias"),
    ("MatMulNBits", "`B`|g_idx"),
    ("QAttention", "the mask must have rank|the batch is empty"),
    ("MultiHeadAttention|GroupQueryAttention", "is empty|multiple of the number of heads|stacked keys"),
    ("SparseAttention", "total_sequence_length"),
    ("microsoft.RotaryEmbedding", "no angles"),
]
# The kernel lacks the check, and reads the operand in a shape that it does not have.
UNCHECKED = [
    ("MultiHeadAttention", "axis 3 of `past_value`"),
    ("DecoderMaskedMultiHeadAttention|SparseAttention", "multiple of the number of heads"),
    ("GroupQueryAttention|SparseAttention", "must have rank 2"),
    ("DynamicQuantizeMatMul|MatMulIntegerToFloat", "does not broadcast to the result"),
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
