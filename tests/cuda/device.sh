#!/bin/bash
# Runs the CUDA kernels on a real device: the cases, compute-sanitizer, then the benchmark.
#
#   tests/cuda/device.sh              builds and runs
#   tests/cuda/device.sh --pack DIR   builds, and fills DIR with all that a run needs
#   DIR/device.sh                     runs there, with no compiler, GMP or Criterion
#
# A step that fails does not stop the rest. Exits with 1 if any failed, else 77 if any was skipped, else 0.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
skipped=77

pack() {
    local root=$here/../.. to=$1
    local build=$root/build/release
    (cd "$root" && cmake --preset release -DDIMEXPR_CUDA=ON &&
        cmake --build "$build" --target cuda_on_device kernels_driver) || exit 1
    mkdir -p "$to/lib"
    cp "$build/tests/cuda/cuda_on_device" "$build/bench/kernels_driver.so" "$here/device.sh" \
        "$root/bench/kernels_cuda.py" "$root/bench/kernels_cases.py" "$to"
    ldd "$to/cuda_on_device" | awk '/lib(gmp|utf8proc|gomp|omp)[.]/ { print $3 }' | xargs -r cp -t "$to/lib"
}

failures=() skips=()

skip() {
    echo "== $1: SKIPPED, $2"
    skips+=("$1")
}

finish() {
    if ((${#failures[@]})); then
        echo "== FAILED: ${failures[*]}"
        exit 1
    fi
    exit $((${#skips[@]} ? skipped : 0))
}

# step NAME COMMAND...; leaves the command's exit status in $status.
step() {
    local name=$1
    shift
    status=0
    "$@" || status=$?
    case $status in
    0) echo "== $name: passed" ;;
    "$skipped") skip "$name" "there is no device" ;;
    *) echo "== $name: FAILED" && failures+=("$name") ;;
    esac
}

step_if_installed() {
    if command -v "$2" >/dev/null; then
        step "$@"
    else
        skip "$1" "$2 is not installed"
    fi
}

run() {
    export LD_LIBRARY_PATH=$1/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    step cases "$1/cuda_on_device"
    ((status != skipped)) || finish # Every later step needs the device too.
    for tool in memcheck racecheck synccheck initcheck; do
        step_if_installed "$tool" compute-sanitizer --tool "$tool" --error-exitcode 1 "$1/cuda_on_device" --small
    done
    step_if_installed benchmark python3 "$1/kernels_cuda.py" --driver "$1/kernels_driver.so"
    finish
}

if [ $# -eq 0 ] && [ -x "$here/cuda_on_device" ]; then
    run "$here"
elif [ $# -eq 0 ]; then
    pack "$here/../../build/device"
    run "$here/../../build/device"
elif [ $# -eq 2 ] && [ "$1" = --pack ]; then
    pack "$2"
else
    echo "usage: $0 [--pack DIR]" >&2
    exit 2
fi
