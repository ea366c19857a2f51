"""The installed package as a whole: its files, its manual, threads and leaks."""

import contextlib
import doctest
import gc
import importlib.metadata
import re
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from process_memory import resident_bytes

import dimexpr

ROOT = Path(__file__).parents[2]
UNET = ROOT / "docs/examples/models/unet.onnx"


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def test_pip_installed_the_module_and_the_command_alone(tmp_path):
    version = re.search(r"project\(dimexpr VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    package = importlib.metadata.distribution("dimexpr")
    assert dimexpr.__version__ == package.version == version
    assert (
        output(Path(sysconfig.get_path("scripts"), "dimexpr"), "--version", cwd=tmp_path).split()[1]
        == version
    )
    free_threaded = sysconfig.get_config_var("Py_GIL_DISABLED")
    assert free_threaded or "cp311-abi3" in package.read_text("WHEEL")
    extension = "_native" + (sysconfig.get_config_var("EXT_SUFFIX") if free_threaded else ".abi3.so")
    files = [file for file in package.files if not file.parts[0].endswith(".dist-info")]
    others = {file.name for file in files if file.suffix not in (".py", ".pyc")}
    assert others == {"dimexpr", extension, "_native.pyi", "py.typed"}


def test_other_libraries_are_optional(tmp_path):
    script = "import sys; sys.modules.update(numpy=None, onnx=None, sympy=None, torch=None); "
    script += "import dimexpr; dimexpr.Formula(2**70); "
    script += "print(dimexpr.check(sys.argv[1]).values['mask'])"
    assert output(sys.executable, "-c", script, UNET, cwd=tmp_path) == "float32[batch, 2, height, width]\n"


def test_the_compiler_api_is_loaded_on_first_use(tmp_path):
    script = "import sys, dimexpr; print('dimexpr.compiler' in sys.modules, 'compiler' in dir(dimexpr), "
    script += "dimexpr.compiler.Graph.__name__, hasattr(dimexpr, 'linker'))"
    assert output(sys.executable, "-c", script, cwd=tmp_path) == "False True Graph False\n"


@pytest.mark.parametrize(
    ("name", "module"), [("python.md", dimexpr), ("python-compiler.md", dimexpr.compiler)]
)
def test_the_manual(monkeypatch, name, module):
    monkeypatch.chdir(ROOT)
    page = Path("docs", name).read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, name, f"docs/{name}", 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert results.attempted > 0 and results.failed == 0
    assert [name for name in module.__all__ if not re.search(rf"\b{name}\b", page)] == []


def test_threads_share_formulas_arrays_and_models():
    n, x, model = dimexpr.symbol("n"), np.arange(600.0).reshape(20, 30), UNET.read_bytes()

    def work(i):
        formula = sum((n + k) // i for k in range(8))
        proof = dimexpr.prove(formula >= n // i * 8 + i % 2)
        report = dimexpr.check(model, bind={"height": i})
        return str(formula), proof, str(report), dimexpr.var(x, i % 2, correction=i / 9).tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(1, 65))) == list(map(work, range(1, 65)))


def test_check_releases_the_gil():
    nodes = " ".join(f"x{i + 1} = Relu(x{i})" for i in range(5000))
    header = '<ir_version: 8, opset_import: ["" : 18]> g (float[n] x0) => (float[n] x5000)'
    model = onnx.parser.parse_model(f"{header} {{ {nodes} }}").SerializeToString()
    ready, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(ready.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the other thread can run only if this one lets go.
    try:
        other.start()
        ready.set()
        assert any(dimexpr.check(model) and ran for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
        other.join()


class Unknown:
    """An array of a library that dimexpr cannot find, so results are its own."""

    def __dlpack__(self, **options):
        return ARRAY.__dlpack__(**options)


ARRAY, MODEL, SIZE = np.ones((2, 1 << 13)), UNET.read_bytes(), dimexpr.symbol("height")
ACTIONS = {
    "operators": lambda: bool(SIZE // 2 * 2 <= SIZE) and (SIZE**2).symbols,
    "evaluate": lambda: dimexpr.evaluate(dimexpr.substitute(SIZE, {SIZE: "n + 1"}), {"n": 2**70}),
    "prove": lambda: dimexpr.prove(dimexpr.simplify(SIZE) > 9, assume=SIZE > 3, limits={"steps": 9999}),
    "contradiction": lambda: dimexpr.prove(SIZE > 9, assume=[SIZE > 3, SIZE < 2]),
    "signed": lambda: dimexpr.bounds(dimexpr.symbol("height", signed=True) + SIZE),
    "sympy": lambda: dimexpr.Formula(dimexpr.to_sympy(SIZE // 2)),
    "facts": lambda: dimexpr.Facts(SIZE > 3).prove(SIZE > 9, assume=SIZE < 2),
    "emit": lambda: dimexpr.emit(MODEL, bind={SIZE: 8}),
    "syntax": lambda: SIZE + "n +",
    "check": lambda: dimexpr.check(MODEL, bind={SIZE: 9}, assume="width % 8 == 0"),
    "unknown size": lambda: dimexpr.check(MODEL, bind={"depth": 9}, inputs={"image": "[1, 3, h, 8]"}),
    "explain": lambda: dimexpr.explain(MODEL, "mask"),
    "infer_shapes": lambda: dimexpr.infer_shapes(MODEL),
    "var": lambda: dimexpr.var(ARRAY, 0),
    "out": lambda: dimexpr.var(ARRAY, 1, out=np.empty(2)),
    "wrong out": lambda: dimexpr.var(ARRAY, 0, out=ARRAY),
    "var_mean": lambda: dimexpr.var_mean(ARRAY, 0),
    "wrong second out": lambda: dimexpr.var_mean(ARRAY, 0, out=(None, np.broadcast_to(0.0, 1 << 13))),
    "unused capsule": lambda: dimexpr.var(Unknown(), 0).__dlpack__(),
    "unused versioned capsule": lambda: dimexpr.var(Unknown(), 0).__dlpack__(max_version=(1, 0)),
}


@pytest.mark.parametrize("name", ACTIONS)
def test_nothing_leaks(name):
    def measure(repeats):
        for _ in range(repeats):
            with contextlib.suppress(dimexpr.Error, ValueError):
                ACTIONS[name]()
        sys._clear_type_cache()  # It keeps the names that C code looks attributes up by.
        gc.collect()
        gc.collect()  # A free-threaded Python leaves some blocks for the next collection.
        resident = resident_bytes()
        return sys.getallocatedblocks(), resident, [sys.getrefcount(x) for x in (ARRAY, MODEL, SIZE)]

    blocks, resident, references = measure(50)
    later_blocks, later_resident, later_references = measure(200)
    assert later_blocks - blocks < 100
    assert later_resident - resident < 2 << 20  # 200 contexts or results would take far more.
    assert later_references == references
