"""What a user can see of dimexpr. record.py stores it, and test_releases.py looks again.

DIMEXPR_PREFIX names an installed tree with debug information. The Python package is the importable one.
"""

import contextlib
import dataclasses
import fractions
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx

import dimexpr

PREFIX = Path(os.environ["DIMEXPR_PREFIX"])
LIBRARIES = ["libdimexpr", "libdimexpr_formats", "libdimexpr_kernels"]


def run(*command, **options):
    """Returns the output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command[0]} exited with {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


# C.

# Options of abidw.
ONLY_THE_INTERFACE = [
    "--drop-private-types",
    "--drop-undefined-syms",
    "--exported-interfaces-only",
    "--no-elf-needed",
    "--no-parameter-names",
]
NOTHING_LOCAL = [
    "--no-architecture",
    "--no-comp-dir-path",
    "--no-corpus-path",
    "--no-show-locs",
    "--short-locs",
]


def abi(library, opaque, growing):
    """Returns abidw's XML, with no insides for an opaque struct and only the first `growing[name]`
    fields of a growing one.

    abidiff's own suppressions would also hide a change to an old field of a growing struct, and would
    take a private struct for public if its file had the name of a public header."""
    path = PREFIX / "lib" / f"{library}.so"
    text = run("abidw", "--headers-dir", PREFIX / "include", *ONLY_THE_INTERFACE, *NOTHING_LOCAL, path)
    corpus = ElementTree.fromstring(text)
    assert corpus.find(".//function-decl") is not None, f"{library} has no debug information"
    for struct in corpus.iter("class-decl"):
        name = struct.get("name")
        if name in opaque:
            del struct[:]
            struct.attrib.pop("size-in-bits", None)
            struct.set("is-declaration-only", "yes")
        elif name in growing and len(struct) > growing[name]["fields"]:
            del struct[growing[name]["fields"] :]
            struct.set("size-in-bits", growing[name]["bits"])
    # abidiff tells the format by the first bytes, and knows only single quotes there.
    return ElementTree.tostring(corpus, encoding="unicode").replace('"', "'") + "\n"


def example_results(source, arguments):
    """Builds a release's example and runs it among its models. Returns the sizes, the values and the refusals
    that it prints."""
    environment = os.environ | {"PKG_CONFIG_PATH": str(PREFIX / "lib" / "pkgconfig")}
    flags = run(
        "pkg-config", "--cflags", "--libs", "dimexpr_formats", "dimexpr_kernels", env=environment
    ).split()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "example")
        run("cc", "-std=c11", "-pedantic-errors", source, "-o", program, *flags, f"-Wl,-rpath,{PREFIX}/lib")
        printed = run(program, *arguments, cwd=source.parents[1] / "models")
    return re.findall(r"\[[0-9, ]+\]|[0-9]+\.[0-9e+]+|refused", printed)


# Python.


def call_result(expression, folder):
    """Evaluates an expression in a release's folder. Returns the value, or the exception or warning."""
    names = {name: getattr(dimexpr, name) for name in dimexpr.__all__}
    names |= {"__name__": __name__, "dimexpr": dimexpr, "np": np, "onnx": onnx, "math": math, "Path": Path}
    names |= {"Fraction": fractions.Fraction, "x": np.arange(6.0).reshape(2, 3)}
    names |= {"n": dimexpr.symbol("n"), "m": dimexpr.symbol("m"), "dataclasses": dataclasses}
    with contextlib.chdir(folder / "models"), warnings.catch_warnings():
        warnings.simplefilter("error", dimexpr.ShapeWarning)
        try:
            return eval(expression, names)
        except Exception as error:  # noqa: BLE001
            return error


def signed_symbols(formula):
    """Yields the symbols that may be negative, which a formula remembers and its text does not show."""
    for name in formula.symbols:
        with contextlib.suppress(ValueError):
            dimexpr.evaluate(formula, dict.fromkeys(formula.symbols, 1) | {name: -1})
            yield name


def plain(thing):
    """Returns one of the package's objects as JSON data."""
    if isinstance(thing, dimexpr.Formula):
        return {"class": "Formula", "text": str(thing), "signed": list(signed_symbols(thing))}
    if isinstance(thing, dimexpr.Facts):
        return {"class": "Facts", "conditions": plain(thing.conditions)}
    if isinstance(thing, dimexpr.compiler.Type):
        return {"class": "Type", "text": str(thing), "contents": plain(thing.contents)}
    if dataclasses.is_dataclass(thing):
        names = [field.name for field in dataclasses.fields(thing)]
        return {"class": type(thing).__name__} | {name: plain(getattr(thing, name)) for name in names}
    if isinstance(thing, Exception):
        return {"class": type(thing).__name__, "args": plain(thing.args)} | plain(vars(thing))
    if isinstance(thing, dict):
        return {key: plain(value) for key, value in thing.items()}
    return [plain(item) for item in thing] if isinstance(thing, list | tuple) else thing


def value_at(formula, point):
    try:
        return str(dimexpr.evaluate(formula, point))
    except dimexpr.UndefinedError:
        return "undefined"


# The command.


def command_result(line, folder):
    """Runs a command line among copies of a release's models. Returns what a script can rely on."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(folder / "models", scratch, dirs_exist_ok=True)
        before = set(os.listdir(scratch))
        environment = os.environ | {"PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-c", line], cwd=scratch, env=environment, capture_output=True, text=True, check=False
        )
        result = {"status": done.returncode, "files": sorted(set(os.listdir(scratch)) - before)}
    words = {word.partition("=")[0] for word in shlex.split(line)}
    if done.returncode == 2:
        result["says why"] = bool(done.stderr)
    elif "--json" in words:
        result["json"] = json.loads(done.stdout)
    elif "--batch" in words:
        result["json"] = {str(i): json.loads(answer) for i, answer in enumerate(done.stdout.splitlines())}
    elif "simplify" in words and not words & {"-h", "--help", "help"}:
        result["formula"] = done.stdout
    else:
        result["prints"] = bool(done.stdout)
    return result


def report(model, *options):
    return json.loads(run(PREFIX / "bin" / "dimexpr", "check", "--json", model, *options))
