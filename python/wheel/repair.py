"""Make a wheel carry its shared libraries, and the licence of every library that is in it.

The wheel must have been linked with -Wl,-Map=%.map, since only those maps tell what was linked statically.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from licences import Origin, origin_of, output

NOTICE = """\
dimexpr is under the licence in LICENSE. This wheel also holds the libraries below, each under the terms in
the folder of its name. Where those offer a choice of the GPL or the LGPL, as GMP's do, it is used under the
LGPL.

The shared libraries are in dimexpr.libs. auditwheel has changed their names and search paths, and nothing
else. To use another build of one, put it in the place of that file.
"""


def run_module(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True)


def unpack(wheel: Path, folder: Path) -> Path:
    run_module("wheel", "unpack", "--dest", folder, wheel)
    (tree,) = folder.iterdir()
    return tree


def binaries(tree: Path) -> list[Path]:
    return [path for path in tree.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]


def bundled_libraries(programs: list[Path], repaired: Path) -> list[Path]:
    """Returns the files that auditwheel copied. It adds a hash to their names."""
    loaded = [Path(path).resolve() for path in re.findall(r"=> (/.*) \(0x", output("ldd", *programs))]
    by_name = {path.name: path for path in loaded}
    return [by_name[re.sub(r"-[0-9a-f]{8}\b", "", copy.name)] for copy in repaired.glob("*.libs/*")]


def static_libraries(program: Path, build: Path) -> set[Path]:
    """Returns the archives that gave the program a member. The project's own have relative paths."""
    (link_map,) = build.rglob(f"{program.name}.map")
    archives = re.findall(r"^(/.*?\.a)\(", link_map.read_text(), re.MULTILINE)
    return {Path(path).resolve() for path in archives}


def write_licences(libraries: set[Path], folder: Path) -> None:
    by_origin: defaultdict[Origin, list[str]] = defaultdict(list)
    for library in sorted(libraries):
        by_origin[origin_of(library)].append(library.name)
    entries = [NOTICE]
    for origin, names in by_origin.items():
        (folder / origin.name).mkdir(exist_ok=True)
        for licence in origin.licences:
            shutil.copyfile(licence, folder / origin.name / licence.name)
        entries.append(f"{origin.name}\n  files: {', '.join(names)}\n  source: {origin.source}\n")
    (folder / "NOTICE").write_text("\n".join(entries))


def declare_licences(info: Path) -> None:
    files = sorted(path for path in (info / "licenses").rglob("*") if path.is_file())
    fields = "".join(f"License-File: {path.relative_to(info / 'licenses')}\n" for path in files)
    metadata = info / "METADATA"
    metadata.write_bytes(metadata.read_bytes().replace(b"License-File: LICENSE\n", fields.encode(), 1))


def replace_launcher(repaired: Path) -> None:
    """auditwheel's own looks in the default site-packages, so it fails after `pip install --user`."""
    (script,) = repaired.glob("*.data/scripts/dimexpr")
    script.write_text("#!python\n" + Path(__file__).with_name("launcher.py").read_text())


def repair(wheel: Path, build: Path, destination: Path, scratch: Path) -> None:
    programs = binaries(unpack(wheel, scratch / "plain"))
    run_module("auditwheel", "repair", "--only-plat", "--wheel-dir", scratch, wheel)
    repaired = unpack(next(scratch.glob("*.whl")), scratch / "repaired")
    libraries = set(bundled_libraries(programs, repaired))
    for program in programs:
        libraries |= static_libraries(program, build)
    (info,) = repaired.glob("*.dist-info")
    write_licences(libraries, info / "licenses")
    declare_licences(info)
    replace_launcher(repaired)
    destination.mkdir(parents=True, exist_ok=True)
    run_module("wheel", "pack", "--dest-dir", destination, repaired)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("build", type=Path, help="the folder in which the wheel was built")
    parser.add_argument("destination", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        repair(args.wheel, args.build, args.destination, Path(scratch))


if __name__ == "__main__":
    main()
