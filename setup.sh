#!/usr/bin/env bash
# Takes a fresh machine to a working starcg: system packages, StarPU, the build.
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build_dir=$(realpath -m "${STARCG_BUILD_DIR:-$source_dir/build}")
jobs=${STARCG_JOBS:-$(nproc)}

# shellcheck source=scripts/common.sh
. "$source_dir/scripts/common.sh"
# shellcheck source=scripts/starpu.sh
. "$source_dir/scripts/starpu.sh"

usage() {
    cat <<'END'
usage: ./setup.sh run [OPTIONS] [ARGS]      set up, then run `starcg ARGS` (an example without ARGS)
       ./setup.sh check [OPTIONS]           set up, then run the tests
       ./setup.sh install [OPTIONS] PREFIX  put starcg, and StarPU if it is built here, under PREFIX

options (the choices of CUDA, MPI and FxT are remembered until you give others):
  --with-cuda[=DIR]      require CUDA; fail if it cannot be had
  --without-cuda         build for CPU cores only
  --with-mpi             require MPI; MPICC names the wrapper
  --without-mpi          leave out runs on several ranks, and install no MPI
  --with-fxt             build a StarPU that writes its own traces; --without-fxt undoes it
  --starpu-tarball=FILE  build StarPU from this file and download nothing

environment:
  STARPU_CONFIGURE_FLAGS  more flags for StarPU's configure
  STARCG_CONFIGURE_FLAGS  more flags for starcg's configure, such as --with-cuda-arch=90
  STARCG_BUILD_DIR        where to build (default: build/)
  STARCG_JOBS             parallel jobs (default: all cores)
END
}

# Sets action, cuda_choice, mpi_choice, fxt_choice, tarball and operands. Whatever follows the first operand is an operand too.
parse_arguments() {
    action='' cuda_choice='' mpi_choice='' fxt_choice='' tarball='' operands=()
    while (($#)); do
        case $1 in
        --with-cuda) cuda_choice=yes ;;
        --with-cuda=*) cuda_choice=$(realpath -m "${1#*=}") ;;
        --without-cuda) cuda_choice=no ;;
        --with-mpi) mpi_choice=yes ;;
        --without-mpi) mpi_choice=no ;;
        --with-fxt) fxt_choice=yes ;;
        --without-fxt) fxt_choice=no ;;
        --starpu-tarball=*) tarball=$(realpath -m "${1#*=}") ;;
        --starpu-tarball)
            (($# > 1)) || misuse "--starpu-tarball needs a file"
            tarball=$(realpath -m "$2")
            shift
            ;;
        *)
            [[ -z $action ]] || break
            action=$1
            ;;
        esac
        shift
    done
    operands=("$@")
    case $action in
    run) ;;
    check) (($# == 0)) || misuse "check does not take '$1'" ;;
    install) [[ $# == 1 && $1 != -* ]] || misuse "install takes one PREFIX, after any options" ;;
    -h | --help | help) usage && exit 0 ;;
    *) misuse "expected run, check or install${action:+, found \"$action\"}" ;;
    esac
    [[ -z $tarball || -f $tarball ]] || die "no such StarPU tarball: $tarball"
}

misuse() {
    say "$1"
    usage >&2
    exit 2
}

# Sets cuda_dir (empty without CUDA) and cuda_required.
find_cuda() {
    local memory=$build_dir/cuda-choice candidate candidates
    [[ -n $cuda_choice ]] || cuda_choice=$(cat "$memory" 2>/dev/null || echo auto)
    cuda_dir='' cuda_required=true
    case $cuda_choice in
    no) candidates=() ;;
    auto | yes)
        candidate=$(command -v nvcc || true)
        candidates=("${CUDA_HOME:-}" "${candidate:+$(dirname "$(dirname "$(realpath "$candidate")")")}" /usr/local/cuda)
        ;;
    *) candidates=("$cuda_choice") ;;
    esac
    [[ $cuda_choice != auto && $cuda_choice != no ]] || cuda_required=false
    for candidate in ${candidates[@]+"${candidates[@]}"}; do
        if [[ -n $candidate && -x $candidate/bin/nvcc ]]; then
            cuda_dir=$candidate
            break
        fi
    done
    if $cuda_required && [[ -z $cuda_dir ]]; then
        die "--with-cuda: found no bin/nvcc in: ${candidates[*]}. Name the toolkit with --with-cuda=DIR."
    fi
    echo "$cuda_choice" >"$memory"
}

has_cholmod() {
    pkg-config --exists CHOLMOD 2>/dev/null || compiles cholmod.h || compiles suitesparse/cholmod.h
}

# Debian's CHOLMOD takes the best BLAS that is installed. With the reference one, it is about ten times slower.
has_fast_blas() {
    ! have dpkg || [[ $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) =~ lib(openblas|flexiblas|mkl_rt) ]]
}

# The compute capabilities of this machine's GPUs. Without any, PTX for the oldest that starcg supports, which any GPU compiles at its first start.
own_capabilities() {
    local found
    found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2/p' | sort -nu | paste -sd ,) || true
    echo "${found:-75-virtual}"
}

provide_packages() {
    local missing=()
    have "${CC:-cc}" && compiles stdio.h || missing+=(gcc libc6-dev)
    have "${CXX:-c++}" || missing+=(g++)
    have make || missing+=(make)
    have pkg-config || missing+=(pkg-config)
    pkg-config --exists hwloc 2>/dev/null || missing+=(libhwloc-dev)
    compiles zlib.h || missing+=(zlib1g-dev)
    [[ $action != check ]] || have python3 || missing+=(python3)
    if needs_autoreconf; then
        have autoreconf || missing+=(autoconf)
        have automake || missing+=(automake)
        have libtoolize || missing+=(libtool)
    fi
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}" ||
        die "these packages are missing (Debian's names): ${missing[*]}
Install them or load their modules, then run this again. A 'make dist' tarball needs no autoconf, automake or libtool."
    # These are optional, so they are tried only until a build exists.
    missing=()
    pkg-config --exists libarchive || missing+=(libarchive-dev)
    pkg-config --exists matio || missing+=(libmatio-dev)
    compiles metis.h || missing+=(libmetis-dev)
    has_cholmod || missing+=(libsuitesparse-dev)
    has_fast_blas || missing+=(libopenblas0-pthread)
    [[ ${#missing[@]} == 0 || -e $build_dir/configured ]] || install_packages "${missing[@]}" ||
        say "warning: going on without ${missing[*]}; configure's summary says what that leaves out"
}

# Settles fxt_choice, and installs FxT if it is wanted.
find_fxt() {
    local memory=$build_dir/fxt-choice
    [[ -n $fxt_choice ]] || fxt_choice=$(cat "$memory" 2>/dev/null || echo no)
    [[ $fxt_choice == no ]] || pkg-config --exists fxt || install_packages libfxt-dev ||
        die "--with-fxt: pkg-config does not find FxT. Install it (Debian's libfxt-dev), or add it to PKG_CONFIG_PATH."
    echo "$fxt_choice" >"$memory"
}

# Sets mpicc (empty without MPI).
find_mpi() {
    local memory=$build_dir/mpi-choice
    [[ -n $mpi_choice ]] || mpi_choice=$(cat "$memory" 2>/dev/null || echo auto)
    mpicc=''
    if [[ $mpi_choice != no ]]; then
        have "${MPICC:-mpicc}" || [[ -n ${MPICC:-} || ($mpi_choice == auto && -e $build_dir/configured) ]] ||
            install_packages libopenmpi-dev openmpi-bin || true
        mpicc=$(command -v "${MPICC:-mpicc}" || true)
        [[ -n $mpicc || $mpi_choice == auto ]] || die "--with-mpi: found no ${MPICC:-mpicc}. Load MPI's module, or set MPICC."
    fi
    echo "$mpi_choice" >"$memory"
}

# A release tarball ships configure; a clone has to make it. The marker outlives an interrupted autoreconf.
needs_autoreconf() {
    [[ ! -x $source_dir/configure || -e $source_dir/.autoreconf-running ]]
}

generate_configure() {
    needs_autoreconf || return 0
    touch "$source_dir/.autoreconf-running"
    step "generating configure" "$build_dir/autoreconf.log" autoreconf -fi "$source_dir" || return 1
    rm "$source_dir/.autoreconf-running"
}

# provide_prerequisites PREFIX: StarPU and starcg's configure script. The script is made while StarPU's configure leaves cores idle.
provide_prerequisites() {
    ((jobs == 1)) || generate_configure 2>/dev/null &
    provide_starpu "$1"
    wait
    generate_configure || exit 1 # if the first try failed, this one shows why
}

changed_since() {
    [[ ! -e $1 || -n $(cd "$source_dir" && find Makefile.am configure.ac m4 bindings include src codelets cpu cuda -newer "$1" -print -quit) ]]
}

# build_starcg DIR [CONFIGURE FLAGS]
build_starcg() {
    local dir=$1 flags recipe
    shift
    read -ra flags <<<"${STARCG_CONFIGURE_FLAGS:-}"
    flags=("--with-starpu=$starpu_series" "$@" ${flags[@]+"${flags[@]}"})
    if [[ -n $cuda_dir ]] && starpu_has_cuda "$starpu_series"; then
        flags+=("--with-cuda=$cuda_dir")
    else
        flags+=(--without-cuda)
    fi
    if [[ -z $mpicc ]]; then
        flags=(--without-mpi "${flags[@]}")
    else
        flags=("MPICC=$mpicc" "${flags[@]}")
        [[ $mpi_choice == auto ]] || flags+=(--with-mpi)
    fi
    [[ ! -e $source_dir/config.status ]] ||
        die "the source tree is configured in place; run 'make distclean' there first"
    mkdir -p "$dir"
    recipe="${flags[*]} $(pkg-config --modversion "starpu-$starpu_series") $(starpu_cflags "$starpu_series") $starpu_recipe"
    recipe+=" $(pkg-config --modversion libarchive 2>/dev/null || true) $(! compiles metis.h || echo metis)"
    recipe+=" $(! has_cholmod || echo cholmod)"
    recipe+=" $(pkg-config --modversion matio 2>/dev/null || true) $(pkg-config --modversion PETSc 2>/dev/null || true)"
    if ! is_stamped "$dir/configured" "$recipe"; then
        rm -f "$dir/configured" "$dir/built"
        [[ ! -f $dir/Makefile ]] || make -C "$dir" clean >/dev/null 2>&1 || true
        step "configuring starcg" "$dir/configure.log" in_dir "$dir" "$source_dir/configure" "${flags[@]}" \
            "PKG_CONFIG_PATH=${PKG_CONFIG_PATH:-}" || exit 1
        sed -n '/^starcg .* is configured/,$p' "$dir/configure.log" >&2
        echo "$recipe" >"$dir/configured"
    fi
    if [[ ! -x $dir/starcg ]] || changed_since "$dir/built"; then
        touch "$dir/building"
        step "building starcg" "$dir/make.log" make -C "$dir" -j "$jobs" || exit 1
        mv "$dir/building" "$dir/built"
    fi
}

main() {
    local prefix
    parse_arguments "$@"
    plain_path "$source_dir"
    plain_path "$build_dir"
    mkdir -p "$build_dir"
    exec 9>"$build_dir/setup.lock"
    if have flock && ! flock -n 9; then
        say "waiting for another setup.sh in $build_dir"
        flock 9 || true
    fi
    # libtool is a shell script that runs once for each object, and dash reads it faster than bash.
    [[ -n ${CONFIG_SHELL:-} || ! -x /bin/dash ]] || export CONFIG_SHELL=/bin/dash
    find_cuda
    provide_packages
    find_mpi
    find_fxt
    if [[ $action == install ]]; then
        prefix=$(realpath -m "${operands[0]}")
        plain_path "$prefix"
        { mkdir -p "$prefix" && [[ -w $prefix ]]; } || die "cannot write to $prefix"
        provide_prerequisites "$prefix"
        build_starcg "$build_dir/for-install" "--prefix=$prefix"
        step "installing starcg" "$build_dir/install.log" make -C "$build_dir/for-install" install || exit 1
        say "installed $prefix/bin/starcg"
        return
    fi
    provide_prerequisites "$build_dir/starpu"
    # No -g: debug information makes the build a sixth longer.
    build_starcg "$build_dir" "CFLAGS=${CFLAGS--O3}" ${cuda_dir:+"--with-cuda-arch=$(own_capabilities)"}
    exec 9>&-
    if [[ $action == check ]]; then
        step "building the tests" "$build_dir/make.log" make -C "$build_dir" -j "$jobs" check TESTS= || exit 1
        exec make -C "$build_dir" --no-print-directory -j "$((jobs > 1 ? 2 : 1))" check # no more, since a test may take all cores
    fi
    if ((${#operands[@]} == 0)); then
        operands=(solve gen:poisson7:64)
        say "running: starcg ${operands[*]}"
    fi
    exec "$build_dir/starcg" "${operands[@]}"
}

main "$@"
