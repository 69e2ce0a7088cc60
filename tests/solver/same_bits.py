"""x has the same bytes whoever computes it, and however the work is cut."""
import os
import random

from support.harness import Skip, add_test, distance, machine, main, multiply, need_gpu, random_definite, read, read_vector, report, write_matrix

CPU = [
    ("--blocks 2", ""),
    ("--blocks 7", "STARPU_NCPU=1"),
    ("--blocks 40", ""),
    ("--batch off", ""),
    ("--batch off --blocks 3", ""),
    ("--batch 5", "STARCG_SIMD=portable"),
    ("--batch 100 --blocks 3", "STARPU_NCPU=2"),
    *(("--blocks 5", f"STARPU_SCHED={policy}") for policy in ("eager", "lws", "dmda", "dmdas", "random", "modular-heft")),
]
AVX2 = [("--blocks 2", "STARCG_SIMD=avx2")]
GPU = [
    ("--device cuda", ""),
    ("--device cuda --batch off", ""),
    ("--device cuda --batch 3 --blocks 4", ""),
    ("--device hybrid --blocks 5", ""),
    ("--device hybrid --blocks 6", "STARPU_SCHED=eager STARPU_NCPU=2"),
    ("--device hybrid --blocks 6", "STARPU_SCHED=dmda"),
]


def solve(system, flags, variables=""):
    flags = flags.split() if "--device" in flags else ["--device", "cpu", *flags.split()]
    env = dict(variable.split("=") for variable in variables.split())
    answer = report("solve", *system, "-b", "ones", "-o", "x.mtx", "--history", "h.csv", *flags, env=env)
    assert answer["scheduler"] == env.get("STARPU_SCHED", "starcg")
    if answer["device"] == "hybrid" and not env:
        assert {worker["kind"] for worker in answer["workers"] if worker["tasks"]} == {"cpu", "cuda"}
    assert "off" not in flags or answer["rewrites"] == []  # so the rewritten steps are compared with the plain ones
    return read("x.mtx"), read("h.csv"), answer["relative_residual"]


def compare(kind, precision, precond, variants, *more):
    if variants[0] in GPU:
        need_gpu()
    if variants is AVX2 and machine()["simd"] == "portable":
        raise Skip("this CPU lacks AVX2")
    matrix = random_definite(6000, random.Random(1), kind == "complex") if ":" not in kind else None
    system = [write_matrix("a.mtx", matrix) if matrix else kind, "--precision", precision, "--precond", precond, *more]
    first = solve(system, "--blocks 1")
    if matrix:
        assert distance(multiply(matrix, read_vector("x.mtx")), [1] * 6000) <= (1e-8 if precision == "double" else 1e-5)
    for flags, variables in variants:
        os.remove("x.mtx")
        assert solve(system, flags, variables) == first, f"{variables} {flags} differs"


for case in [("real", "double", "jacobi"), ("complex", "single", "jacobi"), ("gen:poisson7:21", "double", "none")]:
    for name, variants in [("blocks, batches and schedulers", CPU), ("AVX2", AVX2), ("GPU and hybrid", GPU)]:
        add_test(f"{', '.join(case)}: {name}", compare, *case, variants)
for case in [("real", "single", "none"), ("complex", "double", "jacobi")]:
    add_test(f"{', '.join(case)}: blocks and batches", compare, *case, CPU[:7])
    add_test(f"{', '.join(case)}: GPU and hybrid", compare, *case, GPU)
for name, variants in [("blocks and batches", CPU[:7]), ("GPU and hybrid", GPU[3:5])]:
    add_test(f"reordered: {name}", compare, "real", "double", "jacobi", variants, "--reorder", "rcm")
# On a GPU these are a cooperative kernel with tiles of 2, 4 and 8 chunks and of one, and then the stencil's own kernel.
for kind in ["gen:poisson27:30", "gen:diffusion7:45", "gen:mesh:52", "gen:elasticity:11", "gen:poisson7:82"]:
    add_test(f"{kind}: GPU", compare, kind, "double", "jacobi", GPU[:2], "--iterations", "20", "--batch", "7")
for kind in ["gen:diffusion7:22", "gen:elasticity:9"]:
    add_test(f"{kind}: a band, whole and cut", compare, kind, "double", "jacobi", CPU[:2] + CPU[-1:])
for case in [("gen:diffusion7:32", "double", "amg"), ("complex", "single", "amg"), ("real", "double", "chebyshev")]:
    add_test(f"{', '.join(case)}: blocks, batches and schedulers", compare, *case, CPU[:3] + CPU[4:6] + CPU[8:10])
    add_test(f"{', '.join(case)}, reproducible: GPU and hybrid", compare, *case, GPU[:1] + GPU[2:5], "--reproducible")
for case in [("complex", "double", "jacobi"), ("gen:diffusion7:20", "double", "amg"), ("grid:12", "double", "none")]:
    for name, variants in [("blocks and batches", CPU[:5]), ("GPU and hybrid", GPU[:4])]:
        add_test(f"{', '.join(case)}, with one reduction: {name}", compare, *case, variants[:1 if "grid" in case[0] else 5],
                 "--method", "single-reduction", "--reproducible")
add_test("ic, reproducible: blocks", compare, "complex", "double", "ic", CPU[:1] + CPU[5:6], "--reproducible")
add_test("ic: GPU", compare, "gen:mesh:20", "double", "ic", GPU[:2])
add_test("the grid operator, if it is to be reproducible", compare, "grid:12", "double", "auto", CPU[:3], "--reproducible")
main()
