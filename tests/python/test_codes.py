"""The manual has one entry for each code of an error or a warning."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ["dimexpr", "simplify", "infer", "passes", "formats", "kernels", "cli", "python"]
MAKES_A_DIAGNOSTIC = re.compile(r"diagnostic|reject|\bcode\b")
CODE = r"[a-z0-9]+(?:-[a-z0-9]+)+"


def codes_in_the_source():
    """A code is a string of hyphenated words, in a statement that makes a diagnostic or names a code."""
    sources = [path.read_text() for folder in FOLDERS for path in (ROOT / folder).rglob("*.[ch]")]
    statements = [statement for source in sources for statement in source.split(";")]
    return {
        code
        for statement in filter(MAKES_A_DIAGNOSTIC.search, statements)
        for code in re.findall(f'"({CODE})"', statement)
    }


def test_each_code_has_an_entry_and_each_entry_a_code():
    page = (ROOT / "docs/warnings.md").read_text()
    entries = re.findall(rf"^\| \[?`({CODE})`\S* \| .+ \| .+ \|$", page, re.MULTILINE)
    assert sorted(entries) == sorted(codes_in_the_source())
