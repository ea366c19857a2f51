"""Formulas share a cache, which must show in nothing but speed."""

import gc
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from process_memory import resident_bytes

import dimexpr
from dimexpr import Formula

n, m = dimexpr.symbols("n m")
APART = {"steps": 5_000_000}  # The default, but a call with limits has a context of its own.


def overflow_the_cache(first=0):
    for k in range(first, first + 30_000):
        (n + k) * (m + k)


def test_results_do_not_depend_on_what_came_before():
    draw = random.Random(1)
    pool = [n, m, dimexpr.symbol("k", signed=True), Formula(3)]
    texts = ["a + b", "a - b", "a*b", "a // (b*b + 1)", "a % 4", "max(a, b)", "a if a < b else 2"]
    for _ in range(3000):
        text, operands = draw.choice(texts), {"a": draw.choice(pool), "b": draw.choice(pool)}
        result = dimexpr.substitute(text, operands)
        assert pickle.dumps(result) == pickle.dumps(dimexpr.substitute(text, operands, limits=APART))
        if len(str(result)) < 60:
            pool.append(result)


def test_formulas_outlive_the_cache():
    kept = [(n + k) // 8 for k in range(100)]
    overflow_the_cache()
    assert [dimexpr.evaluate(8 * formula, {n: 5}) for formula in kept] == [
        (5 + k) // 8 * 8 for k in range(100)
    ]


def test_memory_does_not_build_up():
    kept = []
    for turn in range(8):
        overflow_the_cache(turn * 30_000)
        kept.append(n * m + turn)
        if turn == 1:
            before = resident_bytes()
    assert resident_bytes() - before < 16 << 20  # Kept, these formulas would take over 200 MB.


def test_a_sign_belongs_to_the_formula_and_not_to_the_cache():
    size, signed = dimexpr.symbol("q"), dimexpr.symbol("q", signed=True)
    for _ in range(3):
        assert str(abs(size)) == "q"
        assert str(abs(signed)) == "max(q, -q)"
        assert str(Formula("max(q, 0)")) == "q"
        assert dimexpr.evaluate(signed + size, {"q": -2}) == -4
        assert dimexpr.evaluate(signed + "max(q, 0)", {"q": -2}) == -2
    assert dimexpr.prove(pickle.loads(pickle.dumps(signed)) >= 0).counterexample["q"] < 0


def test_unpickling_changes_no_other_formula():
    zero = n - n
    assert str(pickle.loads(pickle.dumps(m))) == "m"
    assert (str(zero), str(n - n), str(Formula(0))) == ("0", "0", "0")


def test_a_failure_leaves_the_cache_sound():
    for action in (
        lambda: n // 0,
        lambda: n + "1 +",
        lambda: (n > 1) * 2,
        lambda: Formula(2**9000) * 2**9000,
    ):
        with pytest.raises((dimexpr.Error, ValueError)):
            action()
        assert str(n + 1 + n) == "2*n + 1"


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="collections no longer start inside C code")
def test_a_collection_in_the_middle_of_an_operation_may_use_formulas():
    seen = []

    def interrupt(phase, _):
        seen.append(str(dimexpr.symbol("n", signed=True) * 2))  # Its sign would have the cache replaced.

    threshold = gc.get_threshold()
    gc.callbacks.append(interrupt)
    gc.set_threshold(1)
    try:
        results = [(n + k) * m for k in range(2, 300)]
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.remove(interrupt)
    assert [dimexpr.evaluate(result, {n: 1, m: 2}) for result in results] == [
        2 + 2 * k for k in range(2, 300)
    ]
    assert set(seen) == {"2*n"}


def test_threads_share_the_cache_while_it_is_replaced():
    def work(first):
        sizes = range(first, first + 4000)
        return all(
            dimexpr.evaluate((n + k) * (m + k) % 7, {n: 2, m: 3}) == (2 + k) * (3 + k) % 7 for k in sizes
        )

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(work, range(0, 32_000, 4000)))
    finally:
        sys.setswitchinterval(interval)
