"""Operators that keep or broadcast shapes, reductions, and random tensors."""

from ..builder import Builder
from ..draft import code_of
from ..registry import recipe
from .dtypes import ANY, FLOATS, INTEGERS, NUMBERS, STRING


@recipe(
    """Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish IsInf
    IsNaN LeakyRelu Log Mish Reciprocal Relu Round Selu Shrink Sigmoid Sin Sinh Softplus Softsign Sqrt Swish
    Tan Tanh ThresholdedRelu Abs Neg Sign Identity ms.Gelu ms.QuickGelu""",
    5,
)
def unary(g: Builder, op: str) -> None:
    g.node(op, g.operand(dtypes=FLOATS))


@recipe("Not", 0.3)
def negation(g: Builder, op: str) -> None:
    g.node(op, g.operand(dtypes=["bool"]))


@recipe("Add Sub Mul Div Pow Mod Equal Less LessOrEqual Greater GreaterOrEqual", 4)
@recipe("And Or Xor BitwiseAnd BitwiseOr BitwiseXor StringConcat", 1)
def binary(g: Builder, op: str) -> None:
    special = {"And": ["bool"], "Or": ["bool"], "Xor": ["bool"], "StringConcat": STRING}
    x = g.operand(dtypes=INTEGERS if "Bitwise" in op else special.get(op, FLOATS))
    g.node(op, *g.sample([x, g.tensor(g.broadcastable(x.shape), x.dtype)], 2), fmod=1)


@recipe("Sum Mean Max Min")
def variadic(g: Builder, op: str) -> None:
    x = g.operand(dtypes=FLOATS)
    g.node(op, x, *(g.tensor(g.narrower(x.shape), x.dtype) for _ in range(g.randint(0, 3))))


@recipe("PRelu SwiGLU", 0.8)
def gated(g: Builder, op: str) -> None:
    x = g.operand()
    g.node(op, x, g.tensor(g.either(x.shape, g.narrower(x.shape))))


@recipe("Where")
def where(g: Builder, op: str) -> None:
    x = g.operand(dtypes=NUMBERS)
    g.node(op, g.tensor(g.broadcastable(x.shape), "bool"), x, g.tensor(g.narrower(x.shape), x.dtype))


@recipe("Cast BitCast")
def cast(g: Builder, op: str) -> None:
    x = g.operand(dtypes=NUMBERS)
    same_width = {1: "int8", 2: "int16", 4: "uint32", 8: "uint64"}[x.sample.itemsize]
    g.node(op, x, to=code_of(same_width if op == "BitCast" else g.choice(ANY)))


@recipe("CastLike", 0.3)
def cast_like(g: Builder, op: str) -> None:
    g.node(op, g.operand(dtypes=NUMBERS), g.tensor(g.dims(g.flag()), g.choice(NUMBERS)))


@recipe("Clip", 0.4)
def clip(g: Builder, op: str) -> None:
    g.node(op, g.operand(), *(g.maybe(g.weight(g.either([], [], [1]))) for _ in range(2 * (g.opset >= 11))))


@recipe("Dropout", 0.4)
def dropout(g: Builder, op: str) -> None:
    ratio = [g.maybe(g.constant(0, "float32")), g.maybe(g.weight([], "bool"))] if g.opset >= 12 else []
    g.node(op, g.operand(), *ratio, outputs=g.randint(1, 2))


@recipe("Softmax LogSoftmax Hardmax LpNormalization", 1.5)
def along_an_axis(g: Builder, op: str) -> None:
    x = g.operand(1)
    g.node(op, x, axis=g.maybe(g.axis(x.rank)))


@recipe("CumSum CumProd")
def cumulative(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=NUMBERS[:4])
    g.node(op, x, axis=g.either(g.axis(x.rank), [g.axis(x.rank)]), exclusive=g.flag(), reverse=g.flag())


@recipe(
    """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
    ReduceSumSquare""",
    4,
)
def reduction(g: Builder, op: str) -> None:
    x = g.operand(dtypes=NUMBERS[:4])
    axes = g.either(None, [], g.axes(x.rank), g.axes(x.rank), [g.axis(x.rank)])
    g.node(op, x, axes=axes, keepdims=g.maybe(g.flag()), noop_with_empty_axes=g.maybe(g.flag()))


@recipe("ArgMax ArgMin")
def extreme(g: Builder, op: str) -> None:
    x = g.operand(dtypes=NUMBERS[:4])
    g.node(op, x, axis=g.maybe(g.axis(x.rank)), keepdims=g.maybe(g.flag()), select_last_index=g.flag())


@recipe("RandomNormal RandomUniform", 0.3)
def random_tensor(g: Builder, op: str) -> None:
    g.node(op, shape=g.dims(g.randint(1, 3)), dtype=g.maybe(code_of("float64")), seed=1.0)


@recipe("RandomNormalLike RandomUniformLike Bernoulli EyeLike", 0.8)
def like(g: Builder, op: str) -> None:
    x = g.operand(2, 2) if op == "EyeLike" else g.operand()
    dtype = code_of("float64" if "Random" in op else "int64")
    g.node(op, x, dtype=g.maybe(dtype), k=g.randint(-2, 2), seed=1.0)


@recipe("Multinomial", 0.3)
def multinomial(g: Builder, op: str) -> None:
    g.node(
        op, g.operand(2, 2), sample_size=g.maybe(g.randint(1, 3)), dtype=g.maybe(code_of("int64")), seed=1.0
    )
