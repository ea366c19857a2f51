"""Formulas in Python, judged by Python's own arithmetic."""

import copy
import itertools
import math
import operator
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest

import dimexpr
from dimexpr import Formula

n, m = dimexpr.symbols("n, m")

ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod]
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
UNARY = [operator.neg, operator.pos, abs, math.floor, math.ceil, lambda a: a**2]


def compute(seed, leaves, maximum, minimum, where):
    """Runs the same random program on formulas or on numbers."""
    draw = random.Random(seed)
    values = list(leaves)
    for _ in range(5):
        a, b, constant = draw.choice(values), draw.choice(values), draw.randint(-3, 5)
        binary, compare = draw.choice([*ARITHMETIC, maximum, minimum]), draw.choice(COMPARISONS)
        match draw.randrange(5):
            case 0:
                value = draw.choice(UNARY)(a)
            case 1:
                value = where(compare(a, b) | (compare(constant, a) & (b > 1)), a, b + 1)
            case choice:
                value = binary(*[(a, b), (a, constant), (constant, b)][choice - 2])
        values.append(value if isinstance(value, Formula) else Fraction(value))
    return values[-1]


def test_operators_agree_with_exact_arithmetic():
    compared = 0
    for seed, (i, j) in itertools.product(range(200), [(0, 1), (1, 0), (2, 7), (6, 3)]):
        try:
            want = compute(seed, [Fraction(i), Fraction(j)], max, min, lambda c, a, b: a if c else b)
        except ZeroDivisionError:
            continue
        formula = compute(seed, [n, m], dimexpr.maximum, dimexpr.minimum, dimexpr.where)
        assert dimexpr.evaluate(formula, {n: i, "m": j}) == want, (seed, formula)
        assert str(Formula(str(formula))) == str(formula)
        compared += 1
    assert compared > 500


def test_floats_agree_with_numpy():
    scaled = Formula("float32(float32(7/10)*float32(n))")
    assert str(math.floor(scaled)) == "floor(float32(float32(7/10)*float32(n)))"
    for size in (0, 10, 30, 2**24 + 1, 58267923):
        want = Fraction(float(np.float32(0.7) * np.float32(size)))
        assert dimexpr.evaluate(scaled, {n: size}) == want
        assert dimexpr.evaluate(math.ceil(scaled), {n: size}) == math.ceil(want)
        assert dimexpr.evaluate(Formula("isqrt(n)"), {n: size}) == math.isqrt(size)


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (n + m - n, "m"),
        ((4 * n + 3) // 4, "n"),
        (n / 2 * 2, "n"),
        (n + "2*n", "3*n"),
        (n * Fraction(3, 2) * 2, "3*n"),
        (np.int64(3) * n, "3*n"),
        (math.prod([n, 2, n]), "2*n**2"),
        (2**70 * n // 2**69, "2*n"),
        (divmod(2 * n + 1, 2)[1], "1"),
        (divmod(7, n - n + 2)[0], "3"),
        (~(n > 1), "n <= 1"),
        (dimexpr.broadcast(n, 1, n), "n"),
        (dimexpr.symbol("batch size") + 1, "'batch size' + 1"),
        (Formula("Add(S0, Mul(S0, 2))"), "3*S0"),
    ],
)
def test_text(formula, text):
    assert (str(formula), f"{formula:>20}", repr(formula)) == (text, text.rjust(20), f"Formula({text!r})")


def test_comparisons_that_can_be_decided():
    assert n + 1 > n
    assert n * n >= n
    assert n + 1
    assert (n + 1, 3) == ("1 + n", 3)
    assert (n > 1) == (n >= 2)
    assert (n > 1) != (n <= 1)
    assert bool(2 * n == 2 * m + 1) is False
    assert not n < 0
    assert max(n, n + 1) == n + 1


@pytest.mark.parametrize(
    "question",
    [
        lambda: bool(n == m),
        lambda: bool(n != 3),
        lambda: bool(n == "m"),
        lambda: bool(np.int64(3) == n),
        lambda: bool((n > 1) == (n > 2)),
        lambda: bool(n),
        lambda: 0 < n < 9,
        lambda: max(n, m),
        lambda: n in [m, n],
        lambda: (n, 3) == (m, 3),
    ],
)
def test_a_comparison_that_cannot_be_decided_raises(question):
    with pytest.raises(dimexpr.UndecidedError, match="cannot tell whether"):
        question()


def test_formulas_made_apart_are_one_key():
    table = {n + 1: "next", m: "other", Formula("6/2"): "three", Formula("1/2"): "half"}
    keys = [Formula("1 + n"), "m", 3, Fraction(1, 2)]
    assert [table[key] for key in keys] == ["next", "other", "three", "half"]
    assert len({n > 1, Formula("n > 1"), n, m}) == 3


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies(clone):
    for formula in [(n + 31) // 32, n % 8 == 0, dimexpr.symbol("größe\n'"), Formula(2**100)]:
        assert clone(formula) == formula
        assert hash(clone(formula)) == hash(formula)


def test_pickles_name_nothing_private():
    assert b"dimexpr._" not in pickle.dumps([n, dimexpr.prove("n >= 0"), dimexpr.LimitError()])


def test_constants_are_integers():
    assert list(range(n + 3 - n)) == [0, 1, 2]
    assert (n * m + 1).symbols == ("m", "n")


def test_simplify_and_substitute():
    assert str(dimexpr.simplify("min(n, 512) // 8 * 8", assume=[n <= 512, "n % 8 == 0"])) == "n"
    assert str(dimexpr.substitute(n * m * "k" + 1, {n * m: "area"})) == str(Formula("area*k + 1"))
    assert dimexpr.substitute(n - m, {"n": m, "m": n}) == m - n


def test_simplify_gives_a_cheap_spelling_of_the_same_key():
    product = (n + 1) * (m + 1) * "k + 1"
    cheap = dimexpr.simplify("(k + 1)*(m + 1)*(n + 1)")
    assert str(cheap) == "(k + 1)*(m + 1)*(n + 1)" != str(product)
    assert {product: "found"}[cheap] == "found" and str(cheap + 0) == str(product)
    assert [int(dimexpr.simplify(text)) for text in ("-3", "-(3)", "6/2", "2**3", "n - n")] == [
        -3,
        -3,
        3,
        8,
        0,
    ]


def test_evaluate_gives_plain_values():
    values = [dimexpr.evaluate(formula, {"n": 3}) for formula in (n**50, n / 2, n > 2, 7)]
    assert values == [3**50, Fraction(3, 2), True, 7]
    assert [type(value) for value in values] == [int, Fraction, bool, int]


def test_integers_cross_up_to_the_limit():
    vast = 2**16000
    assert dimexpr.evaluate(n + 1, {"n": vast}) - vast == 1
    assert hash(Formula(vast)) == hash(vast)
    with pytest.raises(dimexpr.LimitError, match="integer-bits"):
        Formula(vast**2)


def test_a_maximum_of_thousands_is_one_operation():
    assert len(dimexpr.maximum(*(f"a{i}" for i in range(5000))).symbols) == 5000


def test_prove():
    assert dimexpr.prove(n * m >= n, assume=m >= 1) == dimexpr.Proof("proved")
    refuted = dimexpr.prove(n // 2 * 2 == n, assume=n > 2**80)
    assert not refuted
    assert refuted.counterexample["n"] % 2 == 1 and refuted.counterexample["n"] > 2**80
    unknown = dimexpr.prove("a*a*a + b*b*b != c*c*c", assume="a*b > 0", limits={"proof-steps": 100})
    assert unknown == dimexpr.Proof("unknown")
    with pytest.raises(dimexpr.UndecidedError):
        bool(unknown)


@pytest.mark.parametrize(
    ("action", "exception", "message"),
    [
        (lambda: Formula("n +"), dimexpr.ParseError, r"n \+: column 4"),
        (lambda: n * "a) + (b", dimexpr.ParseError, "column 2"),
        (lambda: Formula("n\0"), ValueError, "null"),
        (lambda: dimexpr.symbol(""), ValueError, "empty"),
        (lambda: n // 0, dimexpr.UndefinedError, "zero"),
        (lambda: dimexpr.broadcast(2, 3), dimexpr.UndefinedError, "broadcast"),
        (lambda: n == 2.0, TypeError, "not float"),
        (lambda: n + None, TypeError, "unsupported operand"),
        (lambda: n**m, TypeError, "not a constant integer"),
        (lambda: int(n / 2), TypeError, "not a constant integer"),
        (lambda: (n > 1) + 1, ValueError, "not a condition"),
        (lambda: dimexpr.prove(n), ValueError, "expected a condition"),
        (lambda: dimexpr.evaluate(n, {}), ValueError, "n has no value"),
        (lambda: dimexpr.evaluate(n, {n: -1}), ValueError, "negative"),
        (lambda: dimexpr.evaluate(n, {n + 1: 1}), ValueError, "only a symbol"),
        (lambda: dimexpr.simplify(n, assume=[n > 3, n < 2]), dimexpr.ContradictionError, "together with"),
        (lambda: Formula("(" * 5000 + "n"), dimexpr.LimitError, "nesting"),
        (lambda: dimexpr.simplify(n, limits={"memory": 9}), dimexpr.LimitError, "memory"),
        (lambda: dimexpr.simplify(n, limits={"time": 9}), ValueError, "the limits are memory"),
        (lambda: dimexpr.simplify(n, limits={"steps": -1}), ValueError, "negative"),
    ],
)
def test_mistakes(action, exception, message):
    with pytest.raises(exception, match=message):
        action()
