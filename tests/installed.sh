#!/usr/bin/env bash
# usage: installed.sh EXAMPLES BINDIR PKGCONFIGDIR
# Builds copies of the examples against an installed starcg with pkg-config alone, and with CMake, and runs them on each device.
# Where the installed manual gives the command, that text is what runs.
set -euo pipefail
starcg=$2/starcg
export PKG_CONFIG_PATH=$3${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r "$1"/*.[ch] "$1"/{csr.f90,cmake,policy/round_robin.c} "$copy"
cd "$copy"
chmod -R u+w .
manual=$1/../docs prefix=$2/..

# sample PAGE PATTERN: prints the page's commands that start with the pattern, for this installation.
sample() { grep -E "^ *($2)" "$manual/$1" | sed "s|PREFIX|$prefix|"; }

read -ra flags <<<"$(pkg-config --cflags --libs starcg)"
cc csr.c "${flags[@]}" -o csr
[[ $(./csr) == "x = 1 2 3 4" ]]
cc time_stepping.c "${flags[@]}" -lm -o time_stepping
./time_stepping >/dev/null
if command -v gfortran >/dev/null; then
    sh -ec "$(sample fortran.md 'gfortran ') -o csr_fortran"
    [[ $(./csr_fortran) == "converged: x = 1.000 2.000 3.000 4.000" ]]
else
    echo "no gfortran: skipping the Fortran example"
fi
if command -v cmake >/dev/null; then
    cmake -S cmake -B made -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
    env -u MAKEFLAGS cmake --build made >/dev/null
    [[ $(made/csr) == "$(./csr)" && (! -e csr_fortran || $(made/csr_fortran) == "$(./csr_fortran)") ]]
else
    echo "no cmake: skipping its example"
fi
if [[ $("$starcg" machine --json) == *'"mpi": true'* ]]; then
    "${MPICC:-mpicc}" ranks.c "${flags[@]}" -o ranks
fi
read -ra flags <<<"$(pkg-config --cflags --libs starcg-starpu)"
cc matrix_free.c "${flags[@]}" -o matrix_free
[[ $(./matrix_free) == "u(0.5) = 0.250000" ]]
cc reduction.c "${flags[@]}" -o reduction
[[ $(./reduction) == "9000 above"* ]]

if [[ $(pkg-config --print-requires starcg-starpu) == *starpu-1.4* ]]; then
    report=$(sh -ec "$(sample scheduling.md 'cc |export '); \"\$0\" solve gen:poisson7:20 --json" "$starcg")
    [[ $report == *'"scheduler": "round-robin"'* ]]
else
    echo "StarPU 1.3 loads no policy: skipping that example"
fi

(cd "$1/.." && env -u MAKEFLAGS HOME="$copy" sh -ec "$(sample adding-a-codelet.md 'cp |PKG_CONFIG_PATH=')") >/dev/null
devices=(cpu)
[[ $("$starcg" machine) != *"GPU 0"* ]] || devices+=(cuda)
for device in "${devices[@]}"; do
    "$starcg" solve gen:diffusion7:20 --plugin plugin/l1.so --precond l1 --device "$device" | grep -E '^(method|outcome|device)'
    "$starcg" solve gen:diffusion7:20 --plugin plugin/two_jacobi.so --precond two-jacobi --device "$device" >/dev/null
    "$starcg" solve op:squared --plugin plugin/squared.so --device "$device" >/dev/null
done
echo "the installed starcg works with the examples on: ${devices[*]}"
