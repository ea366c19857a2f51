"""Where a library on this system came from, and the files that hold its licence."""

import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    name: str
    source: str  # Where to get the source of exactly this build.
    licences: tuple[Path, ...]


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def distribution() -> str:
    release = platform.freedesktop_os_release()
    return f"{release['NAME']} {release['VERSION_ID']}"


def from_prefix(prefix: Path) -> Origin:
    """Reads what build_library.sh leaves."""
    return Origin(prefix.name, (prefix / "ORIGIN").read_text().strip(), tuple(prefix.glob("LICENSE*")))


def from_dpkg(library: Path) -> Origin:
    # dpkg may know the file under /lib or under /usr/lib.
    package = output("dpkg-query", "--search", f"*{str(library).removeprefix('/usr')}").split(": ")[0]
    fields = "${Package} ${source:Package} ${source:Version}"
    binary, name, version = output("dpkg-query", "--show", "--showformat", fields, package).split()
    notices = Path("/usr/share/doc", binary, "copyright").resolve()
    # That file cites the long licences instead of quoting them.
    cited = set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notices.read_text()))
    licences = (notices, *map(Path, sorted(cited)))
    return Origin(name, f"{distribution()}, source package {name}={version}", licences)


def from_rpm(library: Path) -> Origin:
    source = output("rpm", "--query", "--file", library, "--queryformat", "%{SOURCERPM}")
    # Often only one of the packages that share a source has its licence.
    installed = output("rpm", "--query", "--all", "--queryformat", "%{SOURCERPM} %{NAME}\n").splitlines()
    siblings = [line.split()[1] for line in installed if line.split()[0] == source]
    files = output("rpm", "--query", "--licensefiles", *siblings).splitlines()
    licences = tuple(path for path in map(Path, files) if path.is_file())
    return Origin(source.rsplit("-", 2)[0], f"{distribution()}, source package {source}", licences)


def origin_of(library: Path) -> Origin:
    prefix = library.parents[1]
    if (prefix / "ORIGIN").exists():
        origin = from_prefix(prefix)
    else:
        origin = from_dpkg(library) if shutil.which("dpkg-query") else from_rpm(library)
    if not origin.licences:
        raise SystemExit(f"No licence was found for {library}.")
    return origin
