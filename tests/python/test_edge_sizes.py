"""Indexing, slicing, sampling and feature operators against onnxruntime, at every binding of a few values."""

import itertools
import os

import numpy as np
import onnx
import pytest
from compare_with_onnxruntime import Comparison
from oracle.report import Report
from test_rules_against_onnxruntime import ML, MS, floats, ints, model_of

END, INT32_END = 2**63 - 1, 2**31 - 1
SUM = onnx.parser.parse_graph("sum (float[?] total, float[?] x) => (float[?] more) { more = Add(total, x) }")
FILTER = onnx.parser.parse_graph("""
keep (float[?] all, float x) => (float[?] few) <bool[3] mask = {1, 0, 1}> { few = Compress(all, mask) }""")
TF_IDF = {"mode": "TF", "min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0, "ngram_counts": [0]}


def indices(*shape):
    return np.int64, list(shape)


def zeros(*shape):
    return np.zeros(shape, np.int64)


# fmt: off
CASES = {
    "slice back to the largest int64": model_of("Slice", [["n"], ints(-2), ints(END), ints(0), ints(-1)]),
    "slice back to the largest int32": model_of("Slice", [["n"], ints(9), ints(INT32_END), ints(0), ints(-2)]),
    "tuples shared among batches": model_of("GatherND", [["a", 2, "b"], zeros(2, 3, 1)], batch_dims=1),
    "tuples into empty slices": model_of("GatherND", [["a", "b"], ints(2).reshape(1, 1)]),
    "tuples of any length": model_of("GatherND", [[2, "a", 3], indices(4, "k")]),
    "write before a cache": model_of(
        "TensorScatter", [[1, "n", "c"], [1, "m", "c"], indices(1)], opset=24, axis=1, mode="circular"),
    "write past a cache": model_of("TensorScatter", [[1, "n", "c"], [1, "m", "c"], ints(1)], opset=24, axis=1),
    "unbind": model_of("SplitToSequence", [["n", "m"], np.array(1)], keepdims=0),
    "unbind in pairs": model_of("SplitToSequence", [["n", "m"], np.array(2)], keepdims=0),
    "a state that widens": model_of("Scan", [["a"], [3, "b"]], body=SUM, num_scan_inputs=1),
    "a slope that widens": model_of("PRelu", [["a", 2], ["b", 1]], opset=16),
    "losses of an empty image": model_of("SoftmaxCrossEntropyLoss", [[1, 2, "h", "w"], indices(1, "h", "w")]),
    "linear attention of nothing": model_of(
        "LinearAttention", [["n", "s", 4], ["n", "s", 2], ["n", "s", "v"]], 2, opset=27, q_num_heads=2,
        kv_num_heads=1, update_rule="linear"),
    "convolve no tokens": model_of("CausalConvWithState", [[1, 2, "s"], floats(1, 1).reshape(2, 1, 1)], 2, opset=27),
    "average with counted pads": model_of(
        "AveragePool", [[1, 1, "w"]], opset=14, kernel_shape=[1], strides=[2], auto_pad="SAME_UPPER", ceil_mode=1,
        count_include_pad=1),
    "attention to no tokens": model_of(
        "Attention", [["n", "s", 4], ["n", "t", 2], ["n", "t", 2]], opset=25, q_num_heads=2, kv_num_heads=1),
    "search a scalar": model_of("NonZero", [[]]),
    "sample an empty image": model_of("GridSample", [["n", 2, "h", "w"], ["n", 1, 1, 2]]),
    "regions of no image": model_of(
        "RoiAlign", [["n", 1, 2, 2], np.zeros([1, 4], np.float32), ints(1)], opset=16),
    "pool regions of no image": model_of(
        "MaxRoiPool", [["n", 1, 2, 2], np.zeros([1, 5], np.float32)], opset=16, pooled_shape=[1, 1]),
    "no classes": model_of("NegativeLogLikelihoodLoss", [[2, "c"], zeros(2)]),
    "no samples": model_of("SoftmaxCrossEntropyLoss", [["n", 3], indices("n")]),
    "crop by a region of any length": model_of(
        "Resize", [[2, 2], ["n"], floats(2)], axes=[1], coordinate_transformation_mode="tf_crop_and_resize"),
    "no features to extract": model_of(ML + "ArrayFeatureExtractor", [["n", 2], indices("k")]),
    "features of other samples": model_of(ML + "FeatureVectorizer", [["n", 2], ["m", 1]], inputdimensions=[2, 1]),
    "n-grams of no text": model_of(
        "TfIdfVectorizer", [indices("n", "m")], pool_int64s=[0, 1], ngram_indexes=[0, 1], **TF_IDF),
    "tokens of no text": model_of(
        MS + "Tokenizer", [(object, ["n", "m"])], mark=0, mincharnum=1, pad_value="#", separators=[" "]),
}

REFUSED = {
    "one hot of a scalar": model_of("OneHot", [indices(), ints(3), [2]]),
    "squeeze by a scalar": model_of("Squeeze", [[1, 2], np.array(0)]),
    "slice by a matrix": model_of("Slice", [[3], ints(0), ints(1), zeros(1, 1)]),
    "drop everything": model_of("Dropout", [[2], np.array(1, np.float32)]),
    "divide nothing by 0": model_of("Div", [indices(0), ints(0)]),
    "unsqueeze by a matrix": model_of("Unsqueeze", [[2], zeros(1, 1)]),
    "crop by half a region": model_of(
        "Resize", [[2, 2], floats(0.5), floats(2)], axes=[1], coordinate_transformation_mode="tf_crop_and_resize"),
    "pad by a matrix": model_of("Pad", [[2], ints(1, 1), None, zeros(1, 1)]),
    "expand strings by a matrix": model_of("Expand", [(object, [1]), ints(3).reshape(1, 1)]),
    "compress a scalar": model_of("Compress", [[], (np.bool_, [1])]),
    "top 0 by attribute": model_of("TopK", [[3]], 2, opset=9, k=0),
    "sample a volume": model_of(MS + "GridSample", [[1, 1, 2, 2, 2], [1, 1, 1, 1, 3]]),
    "a grid of no height": model_of("AffineGrid", [[1, 2, 3], ints(1, 1, 0, 2)]),
    "a negative feature": model_of(ML + "ArrayFeatureExtractor", [[2, 2], ints(-1)]),
}
# fmt: on


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


def sweep(model, path, **values):
    onnx.save(model, path)
    comparison = Comparison(os.environ["DIMEXPR"], path, "--runtime", "onnxruntime")
    ranges = dict.fromkeys(comparison.symbols(), range(5)) | values
    return comparison.sweep(
        dict(zip(ranges, point, strict=True)) for point in itertools.product(*ranges.values())
    )


@pytest.mark.parametrize("name", CASES)
def test_requirements_hold_exactly_where_it_runs(name, path):
    tally = sweep(CASES[name], path)
    assert tally.faults() == []
    assert tally.ran > 0


@pytest.mark.parametrize("name", REFUSED)
def test_what_never_runs_is_an_error(name, path):
    tally = sweep(REFUSED[name], path)
    assert (tally.faults(), tally.ran) == ([], 0)


@pytest.mark.parametrize(
    ("model", "key"),
    [
        (model_of("Gather", [[5], indices("n")]), "trusted"),
        (model_of("ScatterND", [[5, 2], indices("n", 2), ["n"]]), "trusted"),
        (model_of("ReverseSequence", [[5, "n"], indices("n")]), "trusted"),
        (model_of("Slice", [[5, 5], ints(0), ints(1), indices(1)]), "unchecked"),
        (model_of("Resize", [[5], None, [1]]), "trusted"),
        (model_of("Mod", [indices("n"), indices("n")]), "trusted"),
        (model_of("Scan", [["n"], ["m"]], body=FILTER, num_scan_inputs=1), "trusted"),
        (model_of("Tile", [[5, 5], indices("n")]), "unchecked"),
        (model_of("Split", [[5], indices("n")], 2), "unchecked"),
    ],
)
def test_what_is_not_checked_is_listed(model, key, path):
    onnx.save(model, path)
    assert {entry["node"] for entry in Report(os.environ["DIMEXPR"], path).entries(key)} == {"node"}


def test_a_later_bound_does_not_hide_a_requirement_on_the_data(path):
    text = """<ir_version: 10, opset_import: ["": 21]> search (bool[n] mask, int64[1, m] x) => (again) {
        found = NonZero(mask)
        [add] sum = Add(found, x)
        again = NonZero(sum)
    }"""
    onnx.save(onnx.parser.parse_model(text), path)
    assert [entry["node"] for entry in Report(os.environ["DIMEXPR"], path).entries("data_requirements")] == [
        "add"
    ]
