#!/bin/bash
# Tests which steps device.sh runs and how it exits, in a pack of stand-in commands.
set -euo pipefail
pack=$(mktemp -d)
trap 'rm -rf "$pack"' EXIT
cp "$(dirname "$0")/device.sh" "$pack"
mkdir "$pack/bin"
ln -s "$(command -v dirname)" "$pack/bin"

# stand_in PATH STEP: a command that logs its step, and exits with the variable of that name.
stand_in() {
    cat >"$pack/$1" <<END
#!$BASH
step=$2
echo "\$step" >>"$pack/log"
exit "\${!step:-0}"
END
    chmod +x "$pack/$1"
}

# expect STATUS STEPS [STEP=STATUS]...
expect() {
    local status=0 ran
    : >"$pack/log"
    env -i PATH="$pack/bin" "${@:3}" "$BASH" "$pack/device.sh" >"$pack/output" 2>&1 || status=$?
    ran=$(xargs <"$pack/log")
    if [[ $status != "$1" || $ran != "$2" ]]; then
        echo "with '${*:3}': expected $1 after '$2', got $status after '$ran'"
        cat "$pack/output"
        exit 1
    fi
}

stand_in cuda_on_device cases
stand_in bin/compute-sanitizer "\$2"
stand_in bin/python3 benchmark
all="cases memcheck racecheck synccheck initcheck benchmark"
expect 0 "$all"
expect 1 "$all" cases=1
expect 1 "$all" benchmark=1
expect 1 "$all" memcheck=255 synccheck=1
grep -qx "== FAILED: memcheck synccheck" "$pack/output"
expect 1 "$all" racecheck=1 benchmark=77
expect 77 "$all" benchmark=77
expect 77 cases cases=77

rm "$pack/bin/compute-sanitizer"
expect 77 "cases benchmark"
expect 1 "cases benchmark" cases=1
