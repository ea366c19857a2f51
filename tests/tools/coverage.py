"""Print the branch coverage of each of the product's folders, after a run of the coverage preset."""

import collections
import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PRODUCT = {"dimexpr", "simplify", "infer", "passes", "formats", "kernels", "cli"}


def export(build: Path) -> str:
    merged = build / "merged.profdata"
    subprocess.run(["llvm-profdata", "merge", "-o", merged, *build.glob("profiles/*")], check=True)
    programs = [p for p in build.glob("tests/**/test_*") if p.is_file() and os.access(p, os.X_OK)]
    command = ["llvm-cov", "export", "-summary-only", f"-instr-profile={merged}", str(build / "dimexpr")]
    return subprocess.check_output(command + [f"-object={p}" for p in programs], text=True)


def main() -> None:
    total: collections.Counter[str] = collections.Counter()
    covered: collections.Counter[str] = collections.Counter()
    for file in json.loads(export(Path(sys.argv[1])))["data"][0]["files"]:
        path = Path(os.path.relpath(file["filename"], ROOT))
        if path.parts[0] in PRODUCT:
            total[str(path.parent)] += file["summary"]["branches"]["count"]
            covered[str(path.parent)] += file["summary"]["branches"]["covered"]
    print("| Folder | Branches | Covered |\n|---|---|---|")
    for folder, count in sorted((+total).items()):
        print(f"| `{folder}/` | {count} | {covered[folder] / count:.1%} |")


if __name__ == "__main__":
    main()
