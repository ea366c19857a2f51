"""The check of includes, on trees with one planted fault each."""

import pytest
from check_layers import faults


@pytest.mark.parametrize(
    ("path", "include", "words"),
    [
        ("simplify/prover/a.c", '"simplify/facts/state.h"', None),
        ("simplify/facts/a.c", '"simplify/prover/prover.h"', "does not stand on"),
        ("infer/graph/a.c", '"../driver/site.h"', "does not stand on"),
        ("passes/report/a.c", "<dimexpr/rule.h>", "does not stand on"),
        ("infer/type/a.c", '"simplify/normal.h"', "is private"),
        ("formats/onnx/a.c", '"infer/graph/graph_internal.h"', "is private"),
        ("cli/a.c", "<dimexpr/onnx.h>", "does not stand on"),
        ("infer/include/dimexpr/type.h", '"dimexpr/arena.h"', "is private"),
        ("passes/new/a.c", "<stdio.h>", "in no layer"),
    ],
)
def test_an_include_is_held_to_its_layer(tmp_path, path, include, words):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f"#include {include}\n")
    assert [words in fault for fault in faults(tmp_path)] == ([True] if words else [])
