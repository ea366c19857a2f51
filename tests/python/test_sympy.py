"""To and from sympy, judged by sympy's own values and by Python's."""

import itertools
import math
import operator
import random
from fractions import Fraction

import pytest
import sympy
from dimexpr.compiler import Graph

import dimexpr
from dimexpr import Formula

a, b = sympy.symbols("a b", integer=True, nonnegative=True)
k = sympy.Symbol("k", integer=True)
POINTS = [{a: i, b: j, k: signed} for i, j, signed in itertools.product((0, 1, 7), (1, 4), (-5, 0, 3))]

EXPRESSIONS = [
    a * b - 3 * k + 2**70,
    (a + 1) ** 3 / b**2 - sympy.Rational(2, 3),
    sympy.floor(k / b) + sympy.ceiling(a / 3),
    sympy.Mod(k, b),
    sympy.Max(a, k, 2) - sympy.Min(k, b),
    sympy.Abs(k - a),
    sympy.floor(sympy.sqrt(a + b)),
    sympy.Piecewise((a, k < 0), (b, sympy.Eq(k, 0)), (k, True)),
    (a > k) & ~((b <= 1) & sympy.Ne(a, 1)) | (k >= 3),
    sympy.ITE(a > 0, k > 0, b > 1),
    sympy.Implies(a > 0, k > 0),
    sympy.true,
    sympy.Integer(-4),
]


def plain(value):
    return Fraction(value.p, value.q) if value.is_Rational else bool(value)


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_both_ways_keep_the_value(expression):
    formula = Formula(expression)
    back = dimexpr.to_sympy(formula)
    assert back.free_symbols <= expression.free_symbols
    for point in POINTS:
        want = plain(expression.subs(point))
        assert dimexpr.evaluate(formula, point) == want == plain(back.subs(point)), point
        assert dimexpr.evaluate(back, point) == want


def test_random_formulas_keep_their_value_in_sympy():
    operators = [operator.add, operator.sub, operator.mul, dimexpr.maximum, dimexpr.minimum]
    operators += [lambda x, y: x // (abs(y) + 1), lambda x, y: dimexpr.where(x < y, x, y + 1)]
    for seed in range(40):
        draw, pool = random.Random(seed), [Formula(leaf) for leaf in (a, b, k, 3)]
        for _ in range(3):
            pool.append(draw.choice(operators)(draw.choice(pool), pool[-1]))
        expression, point = dimexpr.to_sympy(pool[-1]), draw.choice(POINTS)
        assert plain(expression.subs(point)) == dimexpr.evaluate(pool[-1], point), pool[-1]


def test_what_sympy_lacks():
    assert dimexpr.to_sympy("broadcast(a, b)").subs({a: 1, b: 0}) == 0
    assert dimexpr.to_sympy("broadcast(a, b)").subs({a: 5, b: 1}) == 5
    rounded = Formula("floor(float32(float32(7/10)*a))")
    assert str(Formula(dimexpr.to_sympy(rounded))) == str(rounded)


def test_expressions_stand_wherever_formulas_do():
    n = dimexpr.symbol("n")
    assert (str(n + a), str(a * n), str(sympy.Integer(2) * n)) == ("a + n", "a*n", "2*n")
    assert dimexpr.prove(a * b >= a, assume=b >= 1)
    assert dimexpr.bounds(a + b, assume=[a <= 3, b < 5]) == (0, 7)
    assert str(dimexpr.substitute(a * b, {a: b + 1})) == "b**2 + b"


def test_a_constant_is_an_integer_attribute():
    graph = Graph()
    x = graph.add_input("x", "float32[a, b]")
    assert str(graph.apply("sum", x, axis=sympy.Integer(1)).type) == "float32[a]"
    assert str(graph.apply("broadcast_to", x, shape=[sympy.Integer(2), a, b]).type) == "float32[2, a, b]"


def test_symbols_are_taken_from_expressions():
    s0 = sympy.Symbol("s0", integer=True, positive=True)
    assert dimexpr.to_sympy("s0 + k", symbols=[2 * s0 * k, 3]) == s0 + k
    with pytest.raises(TypeError, match="not str"):
        dimexpr.to_sympy("s0", symbols=["s0"])


def test_a_symbol_is_signed_unless_sympy_knows_better():
    assert dimexpr.prove(Formula(sympy.Symbol("s0", positive=True)) >= 0)
    assert not dimexpr.prove(Formula(k) >= 0)
    assert not dimexpr.prove(Formula(sympy.Symbol("x")) >= 0)


def test_names_cross_whole():
    odd, first, second = sympy.Symbol("batch size'"), sympy.Dummy("i"), sympy.Dummy("i")
    expression = odd + first - second
    assert len(Formula(expression).symbols) == 3
    assert dimexpr.to_sympy(Formula(expression), symbols=expression.free_symbols) == expression


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (a + 0.5, "Float"),
        (2**a, "Pow"),
        (sympy.sqrt(a), "Pow"),
        (sympy.sin(a), "sin"),
        (sympy.oo, "Infinity"),
        (sympy.Symbol("x", integer=False), "not an integer"),
        (sympy.Piecewise((a, a > b)), "last piece"),
    ],
    ids=str,
)
def test_what_is_no_formula(expression, message):
    with pytest.raises(ValueError, match=message):
        Formula(expression)


def test_shared_parts_cannot_make_a_vast_text():
    expression = a
    for _ in range(40):
        expression = sympy.Add(expression, sympy.Mul(expression, b, evaluate=False), evaluate=False)
    with pytest.raises(dimexpr.LimitError, match="text-length"):
        Formula(expression)


# PyTorch.


def test_the_functions_of_pytorch():
    f = pytest.importorskip("torch.utils._sympy.functions")
    expressions = [
        f.ModularIndexing(a + 3 * b, 2, b) + f.FloorDiv(k, b) + f.CleanDiv(a * b + b, b),
        f.CeilDiv(a, b) + f.PythonMod(k, b) + f.Mod(a, b),
        f.Max(a, k) * f.Min(b, k) + f.Identity(a + 1),
        f.Where(a > k, a, b) + f.CeilToInt(f.IntTrueDiv(a, b)) + f.FloorToInt(f.IntTrueDiv(k, b)),
        f.TruncToInt(f.IntTrueDiv(k, b)),
    ]
    for expression, point in itertools.product(expressions, POINTS):
        assert dimexpr.evaluate(expression, point) == plain(expression.subs(point)), (expression, point)
    back = dimexpr.to_sympy("a // b + k % 3", symbols=[k], floordiv=f.FloorDiv, mod=f.PythonMod)
    assert back == f.FloorDiv(a, b) + f.PythonMod(k, 3)


def test_symints_gain_no_guard():
    torch = pytest.importorskip("torch")
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    environment = ShapeEnv()
    mode = torch._subclasses.FakeTensorMode(shape_env=environment)
    rows, columns = mode.from_tensor(torch.zeros(6, 10), static_shapes=False).shape
    r, c = Formula(rows), Formula(columns)
    assert Formula((rows + 1) // 2 * columns) == (r + 1) // 2 * c
    assert r + columns == rows + c
    assert dimexpr.prove(rows * columns >= rows, assume=columns >= 2)
    assert dimexpr.evaluate(rows % 4, {r: 7}) == 3
    assert not dimexpr.prove(Formula(environment.create_unbacked_symint()) >= 0)
    assert dimexpr.to_sympy(r * c, symbols=[rows, columns]) == (rows * columns).node.expr
    with pytest.raises(ValueError, match="not an integer"):
        Formula(math.floor(environment.create_unbacked_symfloat()))
    assert environment.guards == []
    assert r**columns == r**10 and len(environment.guards) == 1  # An exponent must be an int.
