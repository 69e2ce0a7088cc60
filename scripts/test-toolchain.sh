#!/usr/bin/env bash
# Builds StarPU and starcg with another compiler, MPI or processor, and runs the tests. It is written for Debian.
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/common.sh
. "$source_dir/scripts/common.sh"
# shellcheck source=scripts/starpu.sh
. "$source_dir/scripts/starpu.sh"

usage() {
    cat <<'END'
usage: scripts/test-toolchain.sh PART...

  gcc-15   the system's gcc-15, or else conda-forge's, through micromamba
  clang    the system's Clang
  mpich    MPICH; without this part, the build has no MPI
  aarch64  cross-compiled with GCC, and run under QEMU

Parts combine, as in `clang mpich`. The build has no CUDA, and goes to build-PARTS/ or STARCG_BUILD_DIR.
TESTS names the tests to run, as for `make check`; the default is all.
END
}

# provide PROGRAM PACKAGE...
provide() { have "$1" || install_packages "${@:2}" || die "cannot install ${*:2}"; }

# wrap NAME COMMAND...: puts a program on the PATH that runs the command, followed by its own arguments.
wrap() {
    printf '#!/bin/sh\nexec %s "$@"\n' "${*:2}" >"$build_dir/bin/$1"
    chmod +x "$build_dir/bin/$1"
}

# conda-forge's compiler has an old C library of its own, which the system's libraries do not link with. So it gets
# the system's C library and linker, and keeps only its assembler.
use_gcc_15() {
    local prefix=$build_dir/gcc-15 multiarch driver
    export CC=gcc-15 CXX=g++-15
    have gcc-15 && return
    have micromamba || die "found neither gcc-15 nor micromamba"
    [[ -d $prefix ]] || step "installing GCC 15" "$build_dir/packages.log" \
        micromamba create -y -p "$prefix" -c conda-forge 'gxx_impl_linux-64=15'
    multiarch=$(gcc -print-multiarch)
    wrap as "$prefix/bin/x86_64-conda-linux-gnu-as"
    for driver in gcc g++; do
        wrap "$driver-15" "$prefix/bin/x86_64-conda-linux-gnu-$driver" --sysroot=/ "-B$build_dir/bin" -B/usr/bin \
            "-B/usr/lib/$multiarch" -idirafter "/usr/include/$multiarch"
    done
}

use_clang() {
    provide clang clang
    export CC=clang CXX=clang++
}

use_mpich() {
    provide mpicc.mpich libmpich-dev mpich
    export MPICC=mpicc.mpich
    mpi_option=--with-mpi
}

# The libraries are unpacked into a folder, so the system's packages stay as they are.
use_aarch64() {
    local sysroot=$build_dir/sysroot target=aarch64-linux-gnu link
    provide $target-g++ g++-$target
    provide $target-gfortran gfortran-$target
    provide qemu-aarch64 qemu-user
    provide mmdebstrap mmdebstrap
    [[ -d $sysroot/usr/include/hwloc ]] || step "unpacking Debian's libraries for AArch64" "$build_dir/packages.log" \
        mmdebstrap --variant=extract --architectures=arm64 \
        --include=libgfortran5,libgomp1,libhwloc-dev,libstdc++6,zlib1g-dev,libarchive-dev,libmetis-dev \
        "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$sysroot" "$(debian_mirrors | head -n 1)"
    find "$sysroot/usr/lib/$target" -lname '/*' | while read -r link; do ln -sfr "$sysroot$(readlink "$link")" "$link"; done
    export CC="$target-gcc --sysroot=$sysroot" CXX="$target-g++ --sysroot=$sysroot" QEMU_LD_PREFIX=$sysroot
    wrap gfortran $target-gfortran "--sysroot=$sysroot" "-Wl,-rpath-link,$build_dir/starpu/lib"
    export PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$target/pkgconfig
    STARPU_CONFIGURE_FLAGS+=" --host=$target"
    STARCG_CONFIGURE_FLAGS+=" --host=$target LDFLAGS=-Wl,-rpath-link,$build_dir/starpu/lib:$build_dir/.libs"
    "$(find "$sysroot" -type f -name ld-linux-aarch64.so.1)" --version >/dev/null 2>&1 || emulate_privately
}

# Tests start programs of their own, so the kernel must hand AArch64's to QEMU. From Linux 6.7 on, a user namespace may have its own
# rule for that. The rule matches ELF's field for the machine, which is at byte 18.
emulate_privately() {
    local rules=/proc/sys/fs/binfmt_misc
    cat >"$build_dir/bin/emulating" <<END
#!/bin/sh
mount -t binfmt_misc none $rules && printf %s ':aarch64:M:18:\xb7\x00::$(command -v qemu-aarch64):' >$rules/register && exec "\$@"
END
    chmod +x "$build_dir/bin/emulating"
    launcher=(unshare --map-root-user --mount emulating)
    "${launcher[@]}" true || die "cannot run AArch64's programs; install qemu-user-binfmt"
}

(($#)) || { usage >&2 && exit 2; }
build_dir=$(realpath -m "${STARCG_BUILD_DIR:-$source_dir/build$(printf -- '-%s' "$@")}")
rm -rf "${build_dir:?}/bin"
mkdir -p "$build_dir/bin"
PATH=$build_dir/bin:$PATH mpi_option=--without-mpi launcher=()
# Naming StarPU's flags makes setup.sh build it too.
export STARCG_BUILD_DIR=$build_dir STARPU_CONFIGURE_FLAGS="--disable-glpk ${STARPU_CONFIGURE_FLAGS:-}"
export STARCG_CONFIGURE_FLAGS="--without-petsc CFLAGS=-O3 ${STARCG_CONFIGURE_FLAGS:-}"
[[ -z ${TESTS:-} ]] || export MAKEFLAGS="TESTS=${TESTS// /\\ }"
for part; do
    case $part in
    gcc-15 | clang | mpich | aarch64) "use_${part/-/_}" ;;
    *) usage >&2 && exit 2 ;;
    esac
done
exec "${launcher[@]}" "$source_dir/setup.sh" check --without-cuda "$mpi_option"
