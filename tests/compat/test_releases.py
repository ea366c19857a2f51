"""Holds today's dimexpr to every release that has a folder here. `./dev compat` runs it."""

import inspect
import json
import pickle
from pathlib import Path

import observe
import pytest
from observe import PREFIX, run

import dimexpr

RELEASES = sorted(Path(__file__).resolve().parent.glob("[0-9]*/"))
assert RELEASES

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def load(path):
    return json.loads(path.read_text())


def every(file, part=None):
    """Runs a test on each entry of one file of each release."""
    cases = [
        pytest.param(release, key, then, id=f"{release.name}-{key[:70]}")
        for release in RELEASES
        for key, then in (load(release / file)[part] if part else load(release / file)).items()
    ]
    return pytest.mark.parametrize(("release", "key", "then"), cases)


# C.

PROBE = """
#define VALUE(name, value) _Static_assert((name) == (value), #name " has another value");
#define TYPE(name, ...) \\
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), __VA_ARGS__), #name " has another type");
#define FIELD(owner, name, ...) TYPE(((struct owner *)0)->name, __VA_ARGS__)
"""


@pytest.mark.parametrize(
    ("release", "library"),
    [(release, abi.stem) for release in RELEASES for abi in sorted(release.glob("*.abi"))],
    ids=lambda part: Path(part).name,
)
def test_library_keeps_its_abi(release, library, tmp_path):
    then = load(release / "c.json")
    (tmp_path / "today.abi").write_text(observe.abi(library, then["opaque"], then["growing"]))
    run(
        "abidiff",
        "--no-default-suppression",
        "--no-added-syms",
        release / f"{library}.abi",
        tmp_path / "today.abi",
    )


@every("c.json", "includes")
def test_header_alone_declares_what_it_did(release, key, then):
    declarations = load(release / "declarations.json")
    lines = [f"#include <dimexpr/{key}>", PROBE, *(line for h in [*then, key] for line in declarations[h])]
    run("cc", "-std=c11", f"-I{PREFIX}/include", "-fsyntax-only", "-xc", "-", input="\n".join(lines))


@every("c.json", "examples")
def test_example_builds_and_runs(release, key, then):
    arguments = load(release / "c.json").get("arguments", {}).get(key, [])
    assert observe.example_results(release / "examples" / key, arguments) == then


# Python.


def assert_takes(function, parameters):
    """Every call that suited the stored parameters must reach the same ones."""
    signature = inspect.signature(function)
    today = list(signature.parameters.values())
    for place, (name, kind, default) in enumerate(parameters):
        if kind in ("POSITIONAL_ONLY", "VAR_POSITIONAL"):
            parameter = today[place]
        else:
            parameter = signature.parameters[name]
            assert kind == "KEYWORD_ONLY" or today[place] is parameter, f"{name} has moved"
        assert parameter.kind.name in (kind, "POSITIONAL_OR_KEYWORD"), f"{name} is passed in another way"
        assert default in (None, repr(parameter.default)), f"{name} has another default"
    required = [(name, kind) for name, kind, default in parameters if default is None]
    signature.bind(
        *(name for name, kind in required if kind != "KEYWORD_ONLY"),
        **{name: name for name, kind in required if kind == "KEYWORD_ONLY"},
    )


@every("python.json", "names")
def test_name_keeps_its_interface(release, key, then):
    module = dimexpr.compiler if key.startswith("compiler.") else dimexpr
    name = key.removeprefix("compiler.")
    assert name in module.__all__
    thing = getattr(module, name)
    if "bases" in then:
        assert set(then["bases"]) <= {base.__name__ for base in thing.__mro__}
        assert set(then["attributes"]) <= {*dir(thing), *getattr(thing, "__dataclass_fields__", ())}
    if "parameters" in then:
        assert_takes(thing, then["parameters"])
    for method, parameters in then.get("methods", {}).items():
        assert_takes(getattr(thing, method), parameters)


@every("python.json", "calls")
def test_call_gives_the_same(release, key, then):
    result = observe.call_result(key, release)
    if "raises" in then:
        assert then["raises"] in [base.__name__ for base in type(result).__mro__], repr(result)
    else:
        assert repr(result) == then["is"]


def only_keys_of(then, now):
    """Returns `now` without the keys that `then` lacks, at any depth."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: only_keys_of(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(only_keys_of, then, now))
    return now


@every_release
def test_pickles_keep_their_fields(release):
    then = load(release / "python.json")["pickled"]
    objects = pickle.loads((release / "objects.pickle").read_bytes())
    assert only_keys_of(then, observe.plain(objects)) == then


# The command.

# Under these keys the text may change, so long as it is text.
FREE_TEXT = {"message", "note", "help", "reason", "error", "expr", "type", "shape"}
FREE_TEXT |= {"condition", "if", "trips", "iteration", "min", "max", "problem", "notes", "trtexec"}
# A better memory plan changes these numbers.
FREE_TEXT |= {"arena_bytes", "offset"}
# These lists may gain entries and change their order.
UNORDERED = {
    "requirements",
    "settled",
    "errors",
    "warnings",
    "subgraphs",
    "runtime_sizes",
    "peaks",
    "operators",
}
UNORDERED |= {"data_requirements", "runtime_requirements", "trusted", "unchecked", "uncounted"}


def unmatched_entry(then, now):
    for entry in then:
        differences = [difference(entry, other) for other in now]
        if all(differences):
            return f"no match ({'; '.join(differences)}) for {entry}"
    return None


def difference(then, now, key=None):
    """Says what `now` lacks of the JSON data `then`, or returns None. It may have more."""
    if then is None:
        return None
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then:
            if found := difference(then[name], now[name], name) if name in now else "is missing":
                return f"{name}: {found}"
        return None
    if key in UNORDERED and isinstance(now, list):
        return unmatched_entry(then, now)
    if key in ("shape", "contents") and isinstance(then, list) and isinstance(now, list):
        same = len(then) == len(now) and all(
            a == b or isinstance(a, str) for a, b in zip(then, now, strict=True)
        )
    else:
        same = type(then) is type(now) and (key in FREE_TEXT or then == now)
    return None if same else f"{then} became {now}"


@every("commands.json")
def test_command_answers_the_same(release, key, then):
    assert difference(then, observe.command_result(key, release)) is None


# What users stored.


@every("formulas.json")
def test_formula_has_the_same_values(release, key, then):
    for text, values in then["printed"].items():
        assert [observe.value_at(text, point) for point in then["points"]] == values, text


@pytest.mark.parametrize(
    "model",
    [model for release in RELEASES for model in sorted(release.glob("annotated/*.onnx"))],
    ids=lambda model: f"{model.parents[1].name}-{model.stem}",
)
def test_annotated_model_opens_whole(model):
    then, now = load(model.with_suffix(".json")), observe.report(model)

    def values_of(size):
        return [observe.value_at(size, point) for point in then["points"]]

    assert now["errors"] == []
    assert {warning["code"] for warning in now["warnings"]} <= set(then["warnings"])
    assert difference(then["values"], now["values"]) is None
    for name, value in then["values"].items():
        for axis, size in enumerate(value["shape"] or []):
            if size in then["sizes"]:  # The others are constants, or are known only at run time.
                assert values_of(size) == values_of(now["values"][name]["shape"][axis]) == then["sizes"][size]
    # The points of 1.0 have no values for the elements of inputs, which a requirement may name.
    for point in then["points"]:
        bound = observe.report(model, *(f"--bind={name}={size}" for name, size in point.items()))
        assert bound["errors"] == []
