#!/usr/bin/env bash
# debian_libzip.sh PREFIX
# Builds the wheel's libzip from the distribution's source package.
set -euo pipefail
here=$(dirname "$(realpath "$0")") prefix=$(realpath -m "$1")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

# A system seldom lists source packages, so apt gets lists of its own.
. /etc/os-release
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' "Origin: ${ID^}" | sort -u >sources.list
mkdir -p lists/partial
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
     -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" source libzip >/dev/null

version=$(dpkg-parsechangelog -l libzip-*/debian/changelog -S Version)
"$here/build_library.sh" libzip-*/ "$prefix" "$NAME $VERSION_ID, source package libzip=$version" -C "$here/libzip.cmake"
