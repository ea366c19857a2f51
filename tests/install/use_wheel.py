"""Use an installed manylinux wheel. The argument is a folder that holds the example models."""

import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import dimexpr


def run_command(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["dimexpr", *arguments], stdout=subprocess.PIPE, text=True, check=False)


def check_models(folder: Path) -> None:
    for name in "unet.onnx", "tagger.pt2", "segment.json":
        done = run_command("check", folder / name)
        assert done.returncode == 0 and "every shape known" in done.stdout, done
        assert str(dimexpr.check(folder / name)).strip() == done.stdout.strip(), name
    assert run_command("check", folder / "mistake.onnx").returncode == 1


def check_large_integers() -> None:
    assert dimexpr.evaluate(dimexpr.symbol("n") ** 2, {"n": 2**70}) == 2**140


def check_kernel() -> None:
    x = np.random.default_rng(0).standard_normal((1024, 1024))  # Large enough to start OpenMP's threads.
    np.testing.assert_allclose(dimexpr.var(x, 1), x.var(1), rtol=1e-12)


def check_loaded_libraries(bundled: list[Path]) -> None:
    """Even where the system has the same library, the wheel's copy must be in use."""
    mapped = Path("/proc/self/maps").read_text()
    assert bundled and [path for path in bundled if str(path.resolve()) not in mapped] == []


def check_licences(package: importlib.metadata.Distribution, bundled: list[Path]) -> None:
    notice = package.read_text("licenses/NOTICE") or ""
    for name in [path.name.split("-")[0] for path in bundled] + ["libprotobuf-nanopb"]:
        assert name in notice, name
    texts = {
        name: package.read_text(f"licenses/{name}") for name in package.metadata.get_all("License-File", [])
    }
    assert all(texts.values())
    of_gmp = " ".join(text or "" for name, text in texts.items() if name.startswith("gmp/"))
    for title in "GNU LESSER GENERAL PUBLIC LICENSE", "GNU GENERAL PUBLIC LICENSE":
        assert re.search(rf"{title}\s+Version 3", of_gmp), title


def main() -> None:
    package = importlib.metadata.distribution("dimexpr")
    bundled = list(Path(dimexpr.__file__).parents[1].glob("dimexpr.libs/*"))
    check_models(Path(sys.argv[1]))
    check_large_integers()
    check_kernel()
    check_loaded_libraries(bundled)
    check_licences(package, bundled)
    print("The wheel works.")


if __name__ == "__main__":
    main()
