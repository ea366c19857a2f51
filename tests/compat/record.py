"""Pins the installed version of dimexpr in a new folder beside this script. `./dev pin` runs it."""

import ctypes
import inspect
import itertools
import json
import operator
import pickle
import random
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import observe
import onnx
import samples
from observe import PREFIX, run

import dimexpr

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "docs" / "examples"


def write_json(path, data):
    """Gives each item of the first two levels a line."""

    def text(item, depth):
        if depth == 2 or not item or not isinstance(item, dict | list):
            return json.dumps(item, ensure_ascii=False)
        if isinstance(item, dict):
            lines = [f"{text(key, 2)}: {text(value, depth + 1)}" for key, value in item.items()]
        else:
            lines = [text(value, depth + 1) for value in item]
        opening, closing = "{}" if isinstance(item, dict) else "[]"
        return (
            opening + ",".join(f"\n{' ' * (depth + 1)}{line}" for line in lines) + f"\n{' ' * depth}{closing}"
        )

    path.write_text(text(data, 0) + "\n")


# C.


def syntax_tree(source):
    clang = ["clang", f"-I{PREFIX}/include", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-xc", "-"]
    return json.loads(run(*clang, input=source))["inner"]


def declarations(header):
    """Yields what including the header declares, as calls of the macros in test_releases.PROBE."""
    source = f"#include <dimexpr/{header}>\n"
    macros = run("cc", f"-I{PREFIX}/include", "-E", "-dM", "-", input=source)
    for name, body in sorted(re.findall(r"^#define (DX_\w+)(.*)", macros, re.MULTILINE)):
        yield f"VALUE({name},{body})" if body.strip().isdigit() else f"#ifndef {name}\n#error {name}\n#endif"
    for node in syntax_tree(source):
        name, members = node.get("name", ""), node.get("inner", [])
        if node["kind"] == "EnumDecl":
            value = -1
            for constant in (member for member in members if member.get("name", "").startswith("DX_")):
                given = [part["value"] for part in constant.get("inner", []) if "value" in part]
                value = int(given[0]) if given else value + 1
                yield f"VALUE({constant['name']}, {value})"
        elif name.startswith("dx_") and node["kind"] == "RecordDecl":
            for field in (member for member in members if member["kind"] == "FieldDecl"):
                yield f"FIELD({name}, {field['name']}, {field['type']['qualType']})"
        elif name.startswith("dx_"):
            yield f"TYPE({name}, {node['type']['qualType']})"


def record_headers(folder):
    """Stores each declaration once, with the smallest header that gives it. Returns what each one includes."""
    headers = sorted(path.name for path in (PREFIX / "include" / "dimexpr").iterdir())
    seen = {header: list(declarations(header)) for header in headers}
    includes = {header: [h for h in headers if set(seen[h]) < set(seen[header])] for header in headers}
    own = {h: [line for line in seen[h] if not any(line in seen[i] for i in includes[h])] for h in headers}
    write_json(folder / "declarations.json", own)
    return includes


def opaque_structs(folder):
    text = (folder / "declarations.json").read_text()
    named, with_fields = re.findall(r", struct (dx_\w+)\)", text), re.findall(r"FIELD\((\w+)", text)
    return sorted(set(named) - set(with_fields))


def record_libraries(folder, opaque):
    """Returns the present extent of each struct that may grow."""
    growing = {}
    for library in observe.LIBRARIES:
        abi = observe.abi(library, opaque, {})
        (folder / f"{library}.abi").write_text(abi)
        for struct in ElementTree.fromstring(abi).iter("class-decl"):
            if struct.get("name") in samples.GROWING_STRUCTS:
                growing[struct.get("name")] = {"fields": len(struct), "bits": struct.get("size-in-bits")}
    return growing


def record_examples(folder):
    (folder / "examples").mkdir()
    copies = [Path(shutil.copy(source, folder / "examples")) for source in sorted(EXAMPLES.glob("*.c"))]
    return {
        source.name: observe.example_results(source, samples.EXAMPLE_ARGUMENTS.get(source.name, []))
        for source in copies
    }


def record_c(folder):
    includes = record_headers(folder)
    opaque = opaque_structs(folder)
    growing = record_libraries(folder, opaque)
    examples = record_examples(folder)
    write_json(
        folder / "c.json",
        {
            "includes": includes,
            "opaque": opaque,
            "growing": growing,
            "examples": examples,
            "arguments": samples.EXAMPLE_ARGUMENTS,
        },
    )


# Models and formulas.


def points(names, requirements=()):
    """Returns a few values for the symbols at which the requirements hold."""
    draw = random.Random(0)
    pools = itertools.cycle([[1, 2], [0, 1, 2, 3], [0, 1, 4, 5, 8, 13, 32, 96]])  # Ties and ones matter too.
    tries = ({name: draw.choice(pool) for name in names} for pool in itertools.islice(pools, 9000))
    found = []
    for point in tries:
        if point not in found and all(observe.value_at(r, point) == "True" for r in requirements):
            found.append(point)
        if len(found) == 12:
            break
    assert found, f"no sizes were found that meet {requirements}"
    return found


def record_models(folder):
    (folder / "models").mkdir()
    for model in (EXAMPLES / "models").iterdir():
        if model.suffix in (".onnx", ".pt2", ".json"):
            shutil.copy(model, folder / "models")
    for name, graph in samples.MODELS.items():
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 18, "local" : 1]> {graph}')
        onnx.save(model, folder / "models" / f"{name}.onnx")


def sampled_sizes(report):
    """Returns some input sizes and values that work, and the values there of each formula that they decide."""
    shapes = {name: value["shape"] or [] for name, value in report["values"].items()}
    symbols_of = {size: set(dimexpr.Formula(size).symbols) for shape in shapes.values() for size in shape}
    given = {symbol for name in report["inputs"] for size in shapes[name] for symbol in symbols_of[size]}
    requirements = [requirement["expr"] for requirement in report["requirements"]]
    given.update(*(dimexpr.Formula(text).symbols for text in requirements))  # Elements of inputs.
    where = points(sorted(given), requirements)
    decided = [size for size, symbols in symbols_of.items() if symbols and symbols <= given]
    sizes = {size: [observe.value_at(size, point) for point in where] for size in decided}
    return {"points": where, "sizes": sizes}


def record_annotated(folder):
    (folder / "annotated").mkdir()
    for name, (source, *options) in samples.ANNOTATED.items():
        saved = folder / "annotated" / f"{name}.onnx"
        observe.report(folder / "models" / f"{source}.onnx", "-o", saved, *options)
        report = observe.report(saved)
        warnings = [warning["code"] for warning in report["warnings"]]
        assert warnings == (["unknown-operator"] if source == "custom" else []), report["warnings"]
        expected = {"warnings": warnings, "values": report["values"]} | sampled_sizes(report)
        write_json(saved.with_suffix(".json"), expected)


def record_formulas(folder):
    library = ctypes.CDLL(PREFIX / "lib" / "libdimexpr.so")

    def call(name, *arguments):
        function = getattr(library, name)
        function.restype = ctypes.c_void_p
        result = function(*arguments)
        assert result, f"{name} failed on {arguments}"
        return ctypes.c_void_p(result)

    ctx = call("dx_ctx_new")
    formulas = {}
    for text in samples.FORMULAS:
        parsed = call("dx_parse", ctx, text.encode())
        where = points(dimexpr.Formula(text).symbols)
        values = {}
        for expr in (parsed, call("dx_simplify", ctx, parsed)):
            for printer in ("dx_print", "dx_print_paddle"):
                printed = ctypes.string_at(call(printer, ctx, expr)).decode()
                values[printed] = [observe.value_at(printed, point) for point in where]
        formulas[text] = {"points": where, "printed": values}
    library.dx_ctx_free(ctx)
    write_json(folder / "formulas.json", formulas)


# Python and the command.


def is_private(base):
    return base.__module__ == "abc" or (base.__module__.startswith("dimexpr.") and "._" in base.__module__)


def parameters(function):
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def interface(key):
    thing = operator.attrgetter(key)(dimexpr)
    described = {}
    if isinstance(thing, type):
        unpinned = ("__getstate__", "__setstate__", "__reduce__")  # The pickles show what these must do.
        described["bases"] = [base.__name__ for base in thing.__mro__[1:] if not is_private(base)]
        members = {
            name: member for base in filter(is_private, thing.__mro__) for name, member in vars(base).items()
        }
        described["attributes"] = [
            name
            for name, member in (members | vars(thing)).items()
            if not name.startswith("_") or (name.endswith("__") and callable(member) and name not in unpinned)
        ]
        described["methods"] = {
            name: parameters(getattr(thing, name))
            for name in described["attributes"]
            if not name.startswith("_") and inspect.isfunction(getattr(thing, name))
        }
    is_constructed = isinstance(thing, type) and key not in samples.MADE_BY_THE_LIBRARY
    if inspect.isfunction(thing) or (is_constructed and not issubclass(thing, Exception)):
        described["parameters"] = parameters(thing)
    return described


def record_python(folder):
    keys = [*dimexpr.__all__, *(f"compiler.{name}" for name in dimexpr.compiler.__all__)]
    names = {key: interface(key) for key in keys}
    calls = {}
    for expression in samples.CALLS:
        result = observe.call_result(expression, folder)
        assert not isinstance(result, SyntaxError | NameError | AttributeError), f"{expression}: {result}"
        calls[expression] = (
            {"raises": type(result).__name__} if isinstance(result, Exception) else {"is": repr(result)}
        )
    objects = [observe.call_result(expression, folder) for expression in samples.PICKLED]
    (folder / "objects.pickle").write_bytes(pickle.dumps(objects))
    write_json(folder / "python.json", {"names": names, "calls": calls, "pickled": observe.plain(objects)})


def record_commands(folder):
    command = PREFIX / "bin" / "dimexpr"
    lines = list(samples.COMMANDS)
    for name in re.findall(r"^  ([a-z]+) [A-Z]", run(command, "--help"), re.MULTILINE):
        options, _, limits = run(command, name, "--help").partition("limits, with their defaults:")
        tried = " ".join(line for line in lines if f"dimexpr {name} " in line)
        untried = [flag for flag in re.findall(r"(?m)^  (?:-., )?(--[a-z-]+)", options) if flag not in tried]
        assert not untried, f"samples.COMMANDS never gives {untried} to `dimexpr {name}`"
    defaults = ",".join(f"{name}={value}" for name, value in re.findall(r"(\S+) +([0-9]+)", limits))
    lines.append(f"dimexpr check unet.onnx --limit {defaults}")
    write_json(folder / "commands.json", {line: observe.command_result(line, folder) for line in lines})


def main():
    folder = HERE / dimexpr.__version__.removesuffix(".0")
    if folder.exists():
        sys.exit(f"Release {folder.name} is pinned already. Raise the version in CMakeLists.txt first.")
    folder.mkdir()
    try:
        record_models(folder)
        record_c(folder)
        record_annotated(folder)
        record_formulas(folder)
        record_python(folder)
        record_commands(folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    print(f"Pinned release {folder.name}.")


if __name__ == "__main__":
    main()
