#!/usr/bin/env bash
# usage: tests/fuzz/run.sh BUILD_DIR SECONDS [TARGET...]
# Fuzzes each target for so long, under ASan and UBSan. It needs clang and libarchive. Findings go to BUILD_DIR/fuzz.
set -euo pipefail
build=$(realpath "$1") seconds=$2
shift 2
cd "$(dirname "$0")/../.."
work=$build/fuzz

setting() { sed -n "s/^$1 = //p" "$build/Makefile"; }
read -ra libraries_flags <<<"$(setting STARPU_CFLAGS) $(setting MATIO_CFLAGS)"
matio=$(setting MATIO_LIBRARY)
sources=(tests/fuzz/reader.c src/base/{error,memory,output,parallel,recycling,resources,text}.c src/sparse/{array,assemble,csr,distribute,matrix,sort_rows,symmetry}.c
    src/comm/{index_map,no_mpi,ranks,self}.c
    src/io/{archive,bundle,contents,decode,entry_sink,finish,input,recognise,variables}.c src/io/text/*.c)
unused=matio.c
[[ -z $matio ]] || unused=no_matio.c
for source in src/io/formats/*.c; do
    [[ $source == */$unused ]] || sources+=("$source")
done
flags=(-O1 -g '-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all -Isrc)
mkdir -p "$work"
clang++ -std=c++17 "${flags[@]}" -c src/io/text/charconv.cpp -o "$work/charconv.o"
# Small pieces, so that short inputs are cut and parsed in parallel too; and a low limit on unpacking, for speed.
clang -std=c11 "${flags[@]}" -D_GNU_SOURCE -DPIECE_BYTES=256 -DFREE_BYTES=65536 "-DMATIO_LIBRARY=\"$matio\"" \
    -I. -Iinclude "${libraries_flags[@]}" "${sources[@]}" \
    "$work/charconv.o" -larchive -lz -lm -o "$work/reader"
PYTHONPATH=tests python3 -B tests/fuzz/seeds.py "$work/corpus"

(($#)) || set -- "$work"/corpus/*
export work seconds
# shellcheck disable=SC2016 # the inner shell expands these
printf '%s\n' "${@##*/}" | xargs -P "$(nproc)" -I {} bash -c '
    STARCG_FUZZ=$0 "$work/reader" -max_total_time="$seconds" -timeout=60 -max_len=12000 -artifact_prefix="$work/$0-" \
        "$work/corpus/$0" >"$work/$0.log" 2>&1 || { tail -n 40 "$work/$0.log"; exit 1; }
    echo "$0: $(tail -n 1 "$work/$0.log")"' {}
