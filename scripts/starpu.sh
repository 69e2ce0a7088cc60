# shellcheck shell=bash
# Finds or builds the StarPU that setup.sh builds starcg against.

# SHA-256 and place of each source, best first. "debian:" is a path on the Debian mirror that apt is set up with.
starpu_sources=(
    '6b3bb9ec0d79f937882148b2da09ae6cb0ad4d1e83a104be45723dd70eba99c3 debian:pool/main/s/starpu/starpu_1.4.10+dfsg.orig.tar.gz'
    '3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250 debian:pool/main/s/starpu/starpu_1.4.7+dfsg.orig.tar.gz'
    '1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e https://files.inria.fr/starpu/starpu-1.4.7/starpu-1.4.7.tar.gz'
)

starpu_cflags() { pkg-config --cflags "starpu-$1"; }

# starpu_macro SERIES NAME: the macro's value in starpu_config.h, or its own name when it is not defined.
starpu_macro() {
    # shellcheck disable=SC2046,SC2086 # the flags are several words
    printf '#include <starpu_config.h>\n%s\n' "$2" | ${CC:-cc} $(starpu_cflags "$1") -E -P -x c - 2>/dev/null | tail -n 1
}

starpu_has_cuda() { [[ $(starpu_macro "$1" STARPU_USE_CUDA) == 1 ]]; }

# find_starpu any|suitable: sets starpu_series. A suitable StarPU can use all of this machine.
find_starpu() {
    local cpus
    for starpu_series in 1.4 1.3; do
        pkg-config --exists "starpu-$starpu_series" || continue
        [[ $1 == suitable ]] || return 0
        cpus=$(starpu_macro "$starpu_series" STARPU_MAXCPUS)
        [[ $cpus =~ ^[0-9]+$ && $cpus -ge $(nproc) ]] || continue
        [[ -z ${mpicc:-} ]] || { [[ $starpu_series != 1.3 ]] && pkg-config --exists "starpumpi-$starpu_series"; } || continue
        if [[ -z ${cuda_dir:-} ]] || starpu_has_cuda "$starpu_series"; then return 0; fi
    done
    return 1
}

has_hash() { [[ -f $1 && $(sha256sum <"$1") == "$2 "* ]]; }

debian_mirrors() {
    # shellcheck disable=SC2016 # apt expands this itself
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' 2>/dev/null | sort -u
}

# download PLACE FILE
download() {
    local mirror
    if [[ $1 == debian:* ]]; then
        have apt-get || return 1
        [[ -n $(debian_mirrors) ]] || ((EUID)) || apt-get update
        for mirror in $(debian_mirrors); do
            /usr/lib/apt/apt-helper -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=1 -o Acquire::http::Timeout=30 \
                download-file "${mirror%/}/${1#debian:}" "$2" && return 0
        done
        echo "no Debian mirror that apt knows has this file"
        return 1
    elif have curl; then
        curl -fsSL --connect-timeout 30 -o "$2" "$1"
    else
        wget -q -T 30 -t 1 -O "$2" "$1"
    fi
}

# fetch_starpu HASH PLACE FILE
fetch_starpu() {
    has_hash "$3" "$1" && return 0
    rm -f "$3.part"
    step "downloading ${3##*/}" "${build_dir:?}/download.log" download "$2" "$3.part" || return 1
    if ! has_hash "$3.part" "$1"; then
        say "${3##*/} does not have the expected SHA-256; not using it"
        return 1
    fi
    mv "$3.part" "$3"
}

# StarPU-MPI's thread polls without a pause, and starves a worker on the same core. Only Open MPI can be told to yield by itself.
make_mpi_thread_yield() {
    local yield='STARPU_PTHREAD_MUTEX_UNLOCK(\&progress_mutex); sched_yield(); STARPU_PTHREAD_MUTEX_LOCK(\&progress_mutex);'
    sed -i "s/^\s*_starpu_mpi_test_detached_requests();/#ifndef OPEN_MPI\n$yield\n#endif\n&/" "$1/mpi/src/mpi/starpu_mpi_mpi.c"
}

# unpack_starpu TARBALL DIR
unpack_starpu() {
    local drivers=$2/src/drivers/cuda
    rm -rf "$2" && mkdir -p "$2" && tar -xf "$1" -C "$2" --strip-components=1 --no-same-owner || return 1
    [[ -z ${mpicc:-} ]] || make_mpi_thread_yield "$2" || return 1
    [[ -n ${cuda_dir:-} ]] || return 0
    cp "${source_dir:?}/scripts/starpu-cuda.h" "$drivers/starcg_cuda.h"
    # CUDA 13 has no cudaDeviceProp.computeMode.
    sed -i -E -e 's/props\[devid\]\.computeMode/starcg_compute_mode(devid)/' \
        -e '0,/^#include <starpu.h>/s//&\n#include "starcg_cuda.h"/' "$drivers/driver_cuda.c" || return 1
    # Linking the vendor libraries costs every process 0.15 s and 250 MB; load each when its helper is first called.
    sed -i -E -e 's/\b(cublasLt|cublas|cusparse|cusolver)((Dn|Sp|Rf)?(Init|Shutdown|Create|Destroy|Set[A-Za-z]*Stream))\(/STARCG_LAZY(\1, \1\2)(/g' \
        -e '0,/^#include <starpu.h>/s//&\n#include "starcg_cuda.h"/' "$drivers"/starpu_cu{blas,sparse,solver}*.c || return 1
    cp -p "$2/configure" "$2/configure.shipped"
    sed -i -E '/STARPU_CUDA_LDFLAGS=".STARPU_CUDA_LDFLAGS /s/ -l(cublasLt|cublas|cusparse|cusolver)\b//' "$2/configure" &&
        touch -r "$2/configure.shipped" "$2/configure"
}

# Sets starpu_flags, for the prefix given.
choose_starpu_flags() {
    local extra lib
    # -g0 overrides the -g3 that StarPU adds, which makes its build a quarter longer.
    starpu_flags=("--prefix=$1" "--libdir=$1/lib" --enable-maxcpus=256 --enable-maxnumanodes=8 --disable-opencl --disable-hip
        --disable-fortran --disable-build-doc --disable-build-examples --disable-build-tests
        --disable-starpufft --disable-socl --disable-starpupy --disable-mlr --enable-blas-lib=none --disable-static
        --disable-dependency-tracking "CFLAGS=${CFLAGS:--O2 -g0} -std=gnu17") # 1.4.7 is not valid C23
    if [[ -n ${cuda_dir:-} ]]; then
        lib=$cuda_dir/lib64
        [[ -d $lib ]] || lib=$cuda_dir/lib
        starpu_flags+=(--enable-cuda --enable-maxcudadev=16 "--with-cuda-dir=$cuda_dir" "NVCC=$cuda_dir/bin/nvcc"
            "CPPFLAGS=-DDISABLE_CUSPARSE_DEPRECATED ${CPPFLAGS:-}" "LDFLAGS=-Wl,-rpath,$lib ${LDFLAGS:-}")
    else
        starpu_flags+=(--disable-cuda)
    fi
    if [[ -n ${mpicc:-} ]]; then
        starpu_flags+=(--enable-mpi "--with-mpicc=$mpicc")
    else
        starpu_flags+=(--disable-mpi)
    fi
    if [[ ${fxt_choice:-} == yes ]]; then
        starpu_flags+=(--with-fxt)
    else
        starpu_flags+=(--without-fxt) # StarPU would link any FxT that it finds
    fi
    # libtool does not link Clang's OpenMP runtime, which only these need.
    [[ $(${CC:-cc} --version 2>&1) != *clang* ]] || starpu_flags+=(--disable-parallel-worker)
    read -ra extra <<<"${STARPU_CONFIGURE_FLAGS:-}"
    starpu_flags+=(${extra[@]+"${extra[@]}"})
}

# build_starpu TARBALL PREFIX
build_starpu() {
    local tree=$build_dir/starpu-source log=$build_dir/starpu.log
    step "unpacking ${1##*/}" "$log" unpack_starpu "$1" "$tree" &&
        step "configuring StarPU" "$log" in_dir "$tree" ./configure "${starpu_flags[@]}" &&
        step "building StarPU (once; a minute or two)" "$log" make -C "$tree" -j "${jobs:?}" &&
        step "installing StarPU" "$log" make -C "$tree" install || return 1
    install -D -m 644 -t "$2/share/doc/starpu" "$tree/COPYING.LGPL" "$tree/AUTHORS"
    rm -rf "$tree" "$2"/lib/libstarpu*.la
    mkdir -p "$2/share/starpu/perfmodels/sampling" # StarPU warns at each start without it
}

# build_any_starpu PREFIX: from the user's tarball, else from the first source that can be fetched and built.
build_any_starpu() {
    local source file
    if [[ -n ${tarball:-} ]]; then
        [[ ${starpu_sources[*]} == *"$(sha256sum <"$tarball" | cut -c1-64)"* ]] ||
            say "warning: ${tarball##*/} is not one of the tarballs whose checksum is known; building it as given"
        build_starpu "$tarball" "$1" || die "cannot build StarPU from $tarball"
        return 0
    fi
    for source in "${starpu_sources[@]}"; do
        file=$build_dir/${source##*/}
        fetch_starpu "${source%% *}" "${source#* }" "$file" && build_starpu "$file" "$1" && return 0
    done
    return 1
}

# provide_starpu PREFIX: leaves a StarPU where pkg-config finds it, built under PREFIX if need be.
# Sets starpu_series, and starpu_recipe, which changes whenever the private build does.
provide_starpu() {
    local stamp=$1/share/starpu/starcg-recipe
    starpu_recipe=''
    if [[ -z ${tarball:-}${STARPU_CONFIGURE_FLAGS:-} && ${fxt_choice:-} != yes ]] && find_starpu suitable; then return 0; fi
    choose_starpu_flags "$1"
    starpu_recipe="${starpu_flags[*]} $(cat "$source_dir"/scripts/starpu{.sh,-cuda.h} | cksum)"
    [[ -z ${tarball:-} ]] || is_stamped "$stamp.tarball" "$(cksum <"$tarball")" || rm -f "$stamp"
    if is_stamped "$stamp" "$starpu_recipe" || { rm -f "$stamp" "$stamp.tarball" && build_any_starpu "$1"; }; then
        export PKG_CONFIG_PATH=$1/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
        find_starpu any || die "the tarball holds neither StarPU 1.3 nor 1.4"
        if [[ -n ${cuda_dir:-} ]] && ! starpu_has_cuda "$starpu_series"; then
            ! ${cuda_required:?} || die "--with-cuda: StarPU's configure did not accept the toolkit in $cuda_dir"
            say "warning: StarPU was built without CUDA; starcg will use CPU cores only"
        fi
        [[ -z ${tarball:-} ]] || cksum <"$tarball" >"$stamp.tarball"
        echo "$starpu_recipe" >"$stamp"
        return 0
    fi
    ! ${cuda_required:?} || die "--with-cuda: could not fetch and build StarPU. Give a local copy with --starpu-tarball=FILE."
    [[ ${fxt_choice:-} != yes ]] || die "--with-fxt: could not fetch and build StarPU. Give a local copy with --starpu-tarball=FILE."
    find_starpu any || { install_packages libstarpu-dev && find_starpu any; } ||
        die "could not get StarPU. Fetch ${starpu_sources[-1]#* } elsewhere and give it with --starpu-tarball=FILE."
    starpu_recipe=''
    say "warning: using the system's StarPU $starpu_series, which is limited to" \
        "$(starpu_macro "$starpu_series" STARPU_MAXCPUS) cores$(starpu_has_cuda "$starpu_series" || echo ' and has no CUDA')"
}
