#!/usr/bin/env bash
# Installs a build, then builds the examples outside the tree in each way that a user can.
#
#     check.sh BUILD_FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "install check: $*" >&2
    exit 1
}

# same_output EXAMPLE PROGRAM...
same_output() {
    for program in "${@:2}"; do
        diff <("$build/docs/examples/example_$1") <("$program") || fail "$program prints something else"
    done
}

consume() {
    cmake -S project -B "$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
    cmake --build "$1" -j "$(nproc)" >"$1.log" || fail "$(cat "$1.log")"
}

cmake --install "$build" --prefix prefix >/dev/null
prefix/bin/dimexpr --version
libraries=$(dirname "$(find "$PWD/prefix" -name libdimexpr.a)")
for library in "$libraries"/*.so; do
    readelf -d "$library" | grep "SONAME.*$(basename "$library").1" >/dev/null || fail "$library has no soname"
    ! nm -D --defined-only "$library" | grep -v ' dx_' || fail "$library exports these names"
done
! readelf -d "$libraries/libdimexpr.so" | grep -E 'NEEDED.*(omp|cuda|jansson|zip)' || fail "inference links these"

for header in prefix/include/dimexpr/*.h; do
    cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -Iprefix/include -x c "$header"
    c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -Iprefix/include -x c++ "$header"
done

cp -r "$root/tests/install/consumer" project
cp "$root"/docs/examples/{compiler,program,variance}.c project
consume found -DCMAKE_PREFIX_PATH="$PWD/prefix"
consume embedded -DDIMEXPR_SOURCE="$root" -DDIMEXPR_KERNELS=OFF
export PKG_CONFIG_PATH=$libraries/pkgconfig
cc project/compiler.c -o compiler_pc $(pkg-config --cflags --libs dimexpr) -Wl,-rpath,"$libraries"
cc project/variance.c -o variance_pc $(pkg-config --cflags --libs dimexpr_kernels) -lm -Wl,-rpath,"$libraries"
cc project/program.c -o program_pc $(pkg-config --cflags --libs dimexpr_formats) -Wl,-rpath,"$libraries"
cp "$root/docs/examples/models/tagger.pt2" .
for program in found/program{,_static} ./program_pc; do
    "$program" tagger.pt2 | grep '^ok:' >/dev/null || fail "$program does not check a PyTorch program"
done
prefix/bin/dimexpr check tagger.pt2 >/dev/null || fail "the command does not check a PyTorch program"
! readelf -d prefix/bin/dimexpr | grep 'NEEDED.*zip' || fail "the command loads this at every start"
same_output compiler {found,embedded}/compiler{,_static} ./compiler_pc
same_output variance found/variance{,_static} ./variance_pc

rm "$libraries"/*.so*
cc project/compiler.c -o compiler_pc $(pkg-config --cflags --static --libs dimexpr)
same_output compiler ./compiler_pc
echo "install check: passed"
