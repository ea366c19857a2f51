#!/usr/bin/env bash
# wheel.sh WHEEL ROOT
# Installs a wheel in a copy of ROOT, which holds Debian's Python, pip's wheel and what NumPy needs, and uses it there.
set -euo pipefail
here=$(dirname "$0")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

cp -a "$2/." "$root"
mkdir -p "$root"/{proc,trial/wheels}
cp "$1" "$root/trial/wheels"
cp "$here/use_wheel.py" "$here"/../../docs/examples/models/{unet.onnx,mistake.onnx,tagger.pt2,segment.json} "$root/trial"
python=$(readlink "$root/usr/bin/python3")
"$here/../../.venv/bin/pip" download -q --only-binary :all: --python-version "${python#python}" \
    --dest "$root/trial/wheels" numpy

if find "$root" ! -type d | grep -E '/(cc|gcc|clang|ld|lib(gmp|gomp|jansson|utf8proc|zip)\.so[.0-9]*)$'; then
    echo "The root has a compiler, or a library that the wheel must bring." >&2
    exit 1
fi

# The loader needs /proc to find a program's own folder.
inside() {
    env -i HOME=/trial PATH=/trial/.local/bin:/usr/bin "$(command -v unshare)" --map-root-user --pid --fork --mount-proc \
        --root "$root" --wd /trial "$@"
}

pip=$(cd "$root" && echo usr/share/python-wheels/pip-*.whl)
inside python3 "/$pip/pip" install -q --user --break-system-packages --root-user-action ignore \
    --no-compile --no-index --find-links wheels dimexpr numpy
inside python3 use_wheel.py /trial
