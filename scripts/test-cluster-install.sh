#!/usr/bin/env bash
# usage: scripts/test-cluster-install.sh STARPU_TARBALL
# Runs the installation command of docs/distributed.md, word for word, on the last commit and in a home of its own. Then it removes the
# sources and tries the result. It needs MPI and the CUDA toolkit, and compiles for every GPU architecture, which is too slow for CI.
set -euo pipefail
source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tarball=$(realpath "${1:?expected a StarPU tarball}")
command=$(grep '^    ./setup.sh install' "$source_dir/docs/distributed.md")
CUDA_HOME=${CUDA_HOME:-$(dirname "$(dirname "$(command -v nvcc)")")}
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT

git -C "$source_dir" archive --prefix=source/ HEAD | tar -C "$place" -x
cp "$tarball" "$place/source/$(grep -o 'starpu-[0-9.]*tar.gz' <<<"$command")"
(cd "$place/source" && HOME=$place CUDA_HOME=$CUDA_HOME bash -c "$command")
rm -rf "$place/source"
NVCC=$CUDA_HOME/bin/nvcc "$source_dir/tests/installed.sh" "$place"/starcg/{share/doc/starcg/examples,bin,lib/pkgconfig}
