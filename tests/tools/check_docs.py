"""Run the commands in the manual's console blocks, and compare their output with what it shows.

    check_docs.py BUILD_FOLDER [--update]

Commands run in a scratch folder that holds a copy of docs/, with the command and the compiled
examples on the PATH. A line of three dots in the shown output stands for any number of lines.

A page that downloads a model is skipped unless the download succeeds, and .venv or the PATH has the
`hf` command of huggingface_hub and a `python` with onnxruntime.
"""

import argparse
import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
DOWNLOAD = re.compile(r"^hf download .*", re.MULTILINE)
DOWNLOAD_SECONDS = 90
HAS_RUNTIME = "python -c 'import onnxruntime'"


def matches(shown: str, printed: str) -> bool:
    lines = [r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) + "\n" for line in shown.splitlines()]
    return re.fullmatch("".join(lines), printed) is not None


def succeeds(command: str, folder: str, path: str) -> bool:
    try:
        subprocess.run(
            shlex.split(command),
            cwd=folder,
            env=os.environ | {"PATH": path},
            capture_output=True,
            timeout=DOWNLOAD_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def with_real_output(page: str, folder: str, path: str) -> str:
    def run(step: re.Match[str]) -> str:
        command, shown = step.groups()
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        return step[0] if matches(shown.rstrip("\n"), done.stdout) else f"$ {command}\n{done.stdout}"

    return BLOCK.sub(lambda block: STEP.sub(run, block[0]), page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("--update", action="store_true", help="rewrite the pages instead of failing")
    args = parser.parse_args()
    folders = [args.build, args.build / "docs/examples", ROOT / ".venv/bin"]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    stale = False
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "docs", Path(folder, "docs"))
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
            old = page.read_text()
            downloads = DOWNLOAD.findall(old)
            if downloads and not all(succeeds(step, folder, path) for step in [HAS_RUNTIME, *downloads]):
                print(f"Skipped {page.name}, which needs onnxruntime, huggingface_hub and the hub.")
                continue
            new = with_real_output(old, folder, path)
            sys.stdout.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), str(page)))
            if args.update:
                page.write_text(new)
            stale |= new != old
    sys.exit("The manual shows output that the commands do not print." if stale and not args.update else 0)


if __name__ == "__main__":
    main()
