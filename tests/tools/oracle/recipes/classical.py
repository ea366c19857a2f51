"""The ai.onnx.ml domain, and strings."""

from typing import Any

import numpy as np
from onnx import numpy_helper

from ..builder import Builder
from ..draft import Value
from ..registry import recipe
from .dtypes import STRING

WORDS = ["a", "b", "c", "d"]


def samples(g: Builder) -> tuple[Value, int]:
    """A matrix or one row, and its number of features."""
    x = g.operand(1, 2)
    return x, max(x.shape[-1], 1)


def labels(g: Builder, count: int, integers: str) -> dict[str, Any]:
    return {"classlabels_strings": WORDS[:count]} if g.flag() else {integers: list(range(count))}


@recipe("ml.ArrayFeatureExtractor", 0.4)
def extract(g: Builder, op: str) -> None:
    x = g.operand(1, 3)
    g.node(op, x, g.either(g.input(g.dims(1), "int64"), g.integers(g.several(2, 0, max(x.shape[-1] - 1, 0)))))


@recipe("ml.Binarizer ml.Normalizer ml.Scaler ml.Imputer", 1.2)
def preprocess(g: Builder, op: str) -> None:
    x = g.operand(1, g.either(2, 2, 3))
    ones = [1.0] * g.either(1, max(x.shape[min(x.rank - 1, 1)], 1))
    g.node(op, x, norm="L1", scale=ones, offset=ones, imputed_value_floats=ones)


@recipe("ml.FeatureVectorizer", 0.3)
def vectorize(g: Builder, op: str) -> None:
    x = g.operand(1, 2)
    parts = [x, *(g.tensor([*x.shape[:-1], g.dim()]) for _ in range(g.randint(0, 2)))]
    g.node(op, *parts, inputdimensions=[max(part.shape[-1], 1) for part in parts])


@recipe("ml.CategoryMapper ml.LabelEncoder ml.OneHotEncoder", 0.7)
def encode(g: Builder, op: str) -> None:
    x, numbers = g.operand(0, 3, ["int64", "object"]), [0, 1, 2, 3]
    if op.endswith("Mapper"):
        g.node(op, x, cats_strings=WORDS, cats_int64s=numbers)
    elif x.dtype == "object":
        g.node(op, x, cats_strings=WORDS, keys_strings=WORDS, values_int64s=numbers)
    else:
        g.node(op, x, cats_int64s=numbers, keys_int64s=numbers, values_floats=[0.5] * 4)


@recipe("ml.CastMap ml.DictVectorizer", 0.3)
def from_map(g: Builder, op: str) -> None:
    g.node(op, g.map_input(), int64_vocabulary=list(range(g.randint(1, 4))), max_map=g.randint(1, 5),
           cast_to=g.either("TO_FLOAT", "TO_INT64"), map_form=g.either("DENSE", "SPARSE"))  # fmt: skip


@recipe("ml.ZipMap", 0.2)
def to_maps(g: Builder, op: str) -> None:
    count = g.randint(1, 4)
    g.node(op, g.subject([*g.dims(g.flag()), count]), **labels(g, count, "classlabels_int64s"))
    g.pool.pop()


@recipe("ml.LinearClassifier ml.LinearRegressor", 0.7)
def linear_model(g: Builder, op: str) -> None:
    (x, features), planes = samples(g), g.randint(1, 3)
    g.node(op, x, outputs=1 + op.endswith("Classifier"), coefficients=[1.0] * features * planes, targets=planes,
           intercepts=[0.0] * planes, **labels(g, max(planes, 2), "classlabels_ints"))  # fmt: skip


@recipe("ml.SVMClassifier", 0.3)
def svm_classifier(g: Builder, op: str) -> None:
    (x, features), classes = samples(g), g.randint(2, 4)
    pairs = [1.0] * (classes * (classes - 1) // 2)
    probabilities = g.maybe(pairs)
    g.node(op, x, outputs=2, vectors_per_class=[1] * classes, support_vectors=[1.0] * features * classes,
           coefficients=pairs * 2, rho=pairs, prob_a=probabilities, prob_b=probabilities,
           kernel_params=[1.0, 0.0, 1.0], **labels(g, classes, "classlabels_ints"))  # fmt: skip


@recipe("ml.SVMRegressor", 0.3)
def svm_regressor(g: Builder, op: str) -> None:
    (x, features), vectors = samples(g), g.randint(0, 2)
    g.node(op, x, n_supports=vectors, support_vectors=[1.0] * features * vectors, rho=[0.0],
           coefficients=[1.0] * (vectors or features), kernel_params=[1.0, 0.0, 1.0])  # fmt: skip


@recipe("ml.TreeEnsembleClassifier ml.TreeEnsembleRegressor", 0.8)
def stump(g: Builder, op: str) -> None:
    (x, features), count = samples(g), g.randint(2, 3)
    leaves = {"treeids": [0, 0], "nodeids": [1, 2], "ids": [0, 1], "weights": [1.0, 1.0]}
    g.node(op, x, outputs=1 + op.endswith("Classifier"), n_targets=count, nodes_treeids=[0, 0, 0],
           nodes_nodeids=[0, 1, 2], nodes_featureids=[g.randrange(features), 0, 0], nodes_values=[0.5] * 3,
           nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"], nodes_truenodeids=[1, 0, 0], nodes_falsenodeids=[2, 0, 0],
           **{f"{kind}_{name}": items for kind in ("class", "target") for name, items in leaves.items()},
           **labels(g, count, "classlabels_int64s"))  # fmt: skip


@recipe("ml.TreeEnsemble", 0.6)
def new_stump(g: Builder, op: str) -> None:
    x, features = samples(g)
    g.node(op, x, n_targets=g.randint(1, 3), tree_roots=[0], nodes_featureids=[g.randrange(features)],
           nodes_modes=numpy_helper.from_array(np.zeros(1, np.uint8)),
           nodes_splits=numpy_helper.from_array(np.ones(1, np.float32)), nodes_truenodeids=[0],
           nodes_trueleafs=[1], nodes_falsenodeids=[1], nodes_falseleafs=[1], leaf_targetids=[0, 0],
           leaf_weights=numpy_helper.from_array(np.ones(2, np.float32)))  # fmt: skip


@recipe("RegexFullMatch StringSplit", 0.6)
def search_strings(g: Builder, op: str) -> None:
    x = g.operand(0, 2, STRING)
    g.node(op, x, outputs=1 + (op == "StringSplit"), pattern="a.*", maxsplit=g.maybe(g.randint(0, 2)))


@recipe("StringNormalizer", 0.3)
def normalize(g: Builder, op: str) -> None:
    x = g.subject([1] * g.flag() + [g.dim()], "object")
    g.node(op, x, stopwords=g.maybe(["a"]), is_case_sensitive=1, locale="C")


@recipe("ms.Tokenizer", 0.3)
def tokenize(g: Builder, op: str) -> None:
    g.node(op, g.operand(1, 2, STRING), mark=g.flag(), mincharnum=1, pad_value="#", separators=[" "])


@recipe("TfIdfVectorizer", 0.3)
def count_ngrams(g: Builder, op: str) -> None:
    g.node(op, g.operand(1, 2, ["int64"]), mode="TF", min_gram_length=1, max_gram_length=1, max_skip_count=0,
           ngram_counts=[0], pool_int64s=[0, 1], ngram_indexes=g.sample(range(5), 2))  # fmt: skip


@recipe("ms.MurmurHash3", 0.2)
def murmur(g: Builder, op: str) -> None:
    g.node(op, g.operand(dtypes=["int32", "object"]), positive=g.flag())
