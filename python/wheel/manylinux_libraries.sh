#!/usr/bin/env bash
# manylinux_libraries.sh FOLDER
# Prepares cibuildwheel's container. What AlmaLinux lacks, or builds with OpenSSL, goes to FOLDER/NAME.
set -euo pipefail
here=$(dirname "$(realpath "$0")") folder=$1

# from_git NAME URL TAG [CMAKE_OPTION]...
from_git() {
    git clone --quiet --depth 1 --branch "$3" "$2" "$folder/sources/$1"
    "$here/build_library.sh" "$folder/sources/$1" "$folder/$1" "$2, tag $3" -DCMAKE_POLICY_VERSION_MINIMUM=3.5 "${@:4}"
}

dnf install -y gmp-devel jansson-devel zlib-devel
from_git libzip https://github.com/nih-at/libzip v1.11.4 -C "$here/libzip.cmake"
from_git utf8proc https://github.com/JuliaStrings/utf8proc v2.8.0 -DBUILD_SHARED_LIBS=ON
from_git nanopb https://github.com/nanopb/nanopb 0.4.7 -Dnanopb_BUILD_GENERATOR=OFF \
    -Dnanopb_PROTOC_PATH=/bin/false # Only the generator would call it.
from_git dlpack https://github.com/dmlc/dlpack v0.6 -DBUILD_MOCK=OFF
