"""Programs of PyTorch and Paddle, against the runs that tests/tools/programs/ recorded of them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]


@pytest.mark.parametrize("source", sorted((TESTS / "programs").iterdir()), ids=lambda path: path.name)
def test_shapes_and_requirements_agree_with_real_runs(source, tmp_path):
    if source.is_file():
        shutil.unpack_archive(source, tmp_path)
    folder = tmp_path if source.is_file() else source
    command = [sys.executable, TESTS / "tools/programs/compare.py", os.environ["DIMEXPR"], folder, "-q", "-v"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    exact, tensors = re.findall(r"(\d+)/(\d+) exact", done.stdout)[-1]
    assert int(exact) == int(tensors) > 0, done.stdout
    assert "warning" not in done.stdout
