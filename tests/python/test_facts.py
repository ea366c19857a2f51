"""Facts and bounds, judged by enumeration."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from process_memory import resident_bytes

import dimexpr
from dimexpr import Facts

ASSUMED = ["n <= 12", "n % 2 == 0", "m >= 1", "m <= n"]
POINTS = [{"n": n, "m": m} for n in range(0, 13, 2) for m in range(1, n + 1)]
NUMBERS = ["n - m", "n // 2 * 2", "min(n, m)", "n % m", "n*m // 4", "max(n, 12)", "-n"]


def values(text):
    return [eval(str(text), dict(point)) for point in POINTS]


def test_answers_agree_with_enumeration():
    facts, decided = Facts(ASSUMED), 0
    for number in NUMBERS:
        least, greatest = facts.bounds(number)
        assert least <= min(values(number)) and max(values(number)) <= greatest
        assert values(facts.simplify(number)) == values(number)
    for a, sign, b in itertools.product(NUMBERS, ("<=", "=="), NUMBERS):
        claim = f"{a} {sign} {b}"
        answer, proof = facts.decide(claim), facts.prove(claim)
        assert answer is None or set(values(claim)) == {answer}
        assert bool(proof) == all(values(claim))
        assert proof or (proof.counterexample in POINTS and not eval(claim, proof.counterexample))
        decided += answer is not None
    assert decided > 25


def test_bounds_that_are_not_known():
    assert dimexpr.bounds("n + 1") == (1, None)
    assert dimexpr.bounds(dimexpr.symbol("k", signed=True)) == (None, None)


def test_a_further_assumption_lasts_for_one_question():
    facts = Facts("n <= 12")
    assert facts.bounds("n", assume="n >= 3") == (3, 12)
    with pytest.raises(dimexpr.ContradictionError, match="n <= 12"):
        facts.bounds("n", assume=["n > 5", "n > 12"])
    with pytest.raises(dimexpr.ParseError):
        facts.simplify("n +")
    assert facts.bounds("n") == (0, 12)


def test_a_contradiction_shows_at_once():
    with pytest.raises(dimexpr.ContradictionError):
        Facts(["n > 3", "n < 2"])


def test_a_question_does_not_change_the_sign_of_a_name():
    facts = Facts("k <= 5")
    for _ in range(2):
        assert facts.bounds(dimexpr.symbol("k", signed=True)) == (None, 5)
        assert facts.bounds("k") == (0, 5)


def test_pickles():
    facts = Facts([dimexpr.symbol("k", signed=True) >= -3], limits={"steps": 9999})
    data = pickle.dumps(facts)
    assert pickle.loads(data).bounds("k") == (-3, None)
    assert b"dimexpr._" not in data
    assert Facts([*facts.conditions, "k < 0"]).bounds("k") == (-3, -1)


def test_limits_apply_to_one_question():
    facts = Facts("n <= 12", limits={"memory": 400_000})
    assert all(facts.simplify(f"min(n, {k}) + (n + {k})*(m + {k})") for k in range(12, 900))


def test_nothing_builds_up():
    facts, sizes = Facts("n <= 12"), []
    for turn in range(4):
        for k in range(turn * 5000, (turn + 1) * 5000):
            facts.simplify(f"(n + {k})*(m + {k})")
        sizes.append(resident_bytes())
    assert sizes[-1] - sizes[0] < 8 << 20


def test_threads():
    facts = Facts("n <= 12")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: facts.bounds(f"n + {k}", assume=f"n >= {k % 5}"), range(3000)))
    assert found == [(k + k % 5, k + 12) for k in range(3000)]
