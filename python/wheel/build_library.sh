#!/usr/bin/env bash
# build_library.sh SOURCE PREFIX ORIGIN [CMAKE_OPTION]...
# Installs a CMake project in a prefix of its own, with what licences.py reads there. ORIGIN is a line that
# tells where the source can be had.
set -euo pipefail
source=$1 prefix=$2 origin=$3
build=$(mktemp -d)
trap 'rm -r "$build"' EXIT

cmake -S "$source" -B "$build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib --log-level=ERROR -Wno-dev "${@:4}" >/dev/null
cmake --build "$build" -j "$(nproc)" >/dev/null
cmake --install "$build" --strip >/dev/null
cp "$source"/LICENSE* "$prefix"
echo "$origin" >"$prefix/ORIGIN"
