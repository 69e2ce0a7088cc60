"""Runs on 1, 2, 3 and 4 ranks of one host. The solves are short, since the ranks may outnumber the cores."""
import json
import os
import random

from support.harness import (
    STARCG,
    Skip,
    add_test,
    chain,
    distance,
    launch,
    machine,
    main,
    multiply,
    need_gpu,
    random_definite,
    read,
    read_vector,
    refused,
    report,
    run,
    test,
    write,
    write_matrix,
    write_vectors,
)
from support.samples import HERMITIAN, REAL, B, npz_members, petsc, petsc_vector, zipped

BUILD = os.path.dirname(STARCG)


def solve(ranks, *arguments, code=0, **more):
    done = launch(ranks, STARCG, "solve", *arguments, "--mpi", "on" if ranks == 1 else "auto", "--json", **more)
    assert done.returncode == code, f"exit {done.returncode}: {done.stderr}"
    assert done.stderr.count("starcg: ") == (code != 0), done.stderr
    return json.loads(done.stdout)


def same_as_alone(ranks, *arguments, **more):
    """With the same bytes in x."""
    arguments = [*arguments, "--reproducible", "--iterations", "6"]
    alone = report("solve", *arguments, "-o", "alone.mtx", **more)
    answer = solve(ranks, *arguments, "-o", "x.mtx", **more)
    assert read("x.mtx") == read("alone.mtx") and answer["ranks"] == ranks == len(answer["per_rank"])
    for key in ("rows", "nonzeros"):
        assert answer[key] == alone[key] == sum(rank[key] for rank in answer["per_rank"])
    return answer


def program(ranks, *arguments):
    done = launch(ranks, f"{BUILD}/tests/comm/distributed", *arguments)
    assert done.returncode == 0 and int(done.stdout.split()[0]) > 50, done.stdout + done.stderr


def files_and_a_plain_product(ranks):
    rng = random.Random(ranks)
    matrix = random_definite(1100, rng, is_complex=ranks == 3)
    wanted = [[rng.uniform(-1, 1) for _ in range(1100)] for _ in range(2)]
    write_vectors("b.mtx", *(multiply(matrix, column) for column in wanted))
    write_vectors("guess.mtx", [1.0] * 1100)
    solve(ranks, write_matrix("a.mtx", matrix), "-b", "b.mtx", "-x", "guess.mtx", "-o", "x.mtx", "--rtol", "1e-10")
    assert distance(read_vector("x.mtx"), wanted[0] + wanted[1]) < 1e-7


for count in (1, 2, 3, 4):
    add_test(f"the API, on {count}", program, count, "multiple")
    add_test(f"files and a plain product, on {count}", files_and_a_plain_product, count)
add_test("the API with MPI_THREAD_FUNNELED, on 3", program, 3, "funneled")
for level in ("multiple", "funneled"):
    add_test(f"each allocation of one rank fails in turn, {level}", program, 2, level, "memory")
for count, source, *options in [(1, "diffusion7:20"), (2, "diffusion7:20", "--blocks", "3"), (4, "diffusion7:20"), (3, "mesh:21"),
                                (4, "elasticity:9", "--method", "single-reduction"), (4, "poisson5:17"), (2, "poisson27:12")]:
    add_test(f"the same bytes for {source}, on {count}", same_as_alone, count, f"gen:{source}", *options)


def a_binary_file(name):
    if name.endswith("npz") and os.environ.get("WITH_LIBARCHIVE") == "no":
        raise Skip("no libarchive")
    assert run("convert", "gen:mesh:11", name).returncode == 0
    same_as_alone(3, name, "-b", "ones")


for path in ("a.petsc", "a.npz", "a.petsc.gz"):
    add_test(f"reading {path}", a_binary_file, path)


@test
def every_layout_of_scipy_is_read_in_shares():
    if os.environ.get("WITH_LIBARCHIVE") == "no":
        raise Skip("no libarchive")
    for storage in ("csc", "coo", "coords"):
        members = dict(sorted(npz_members(HERMITIAN, storage).items(), reverse=True))
        solve(3, write("a.npz", zipped(members)), "-b", write_vectors("b.mtx", B), "-o", "x.mtx")
        assert distance(multiply(HERMITIAN, read_vector("x.mtx")), B) < 1e-8


def long_lines(base):
    """Shuffled, with the diagonal in three parts, and long enough to be dealt out while it is read."""
    rng = random.Random(5)
    entries = [(i, i, rng.uniform(1, 2)) for i in range(40000) for _ in range(3)]
    entries += [(i, rng.randrange(i), rng.uniform(-0.1, 0.1)) for i in range(1, 40000)]
    rng.shuffle(entries)
    return [f"{i + base} {j + base} {value:.6f}\n" for i, j, value in entries]


def long_market(lines):
    return f"%%MatrixMarket matrix coordinate real symmetric\n40000 40000 {len(lines)}\n" + "".join(lines)


@test
def a_long_text_is_dealt_out():
    same_as_alone(3, "-", "-b", "ones", stdin=long_market(long_lines(1)).encode())
    lines = long_lines(1)
    same_as_alone(2, write("a.txt", f"40000 40000 {len(lines)}\n" + "".join(lines)), "--triangle", "lower", "-b", "ones")
    same_as_alone(2, write("a.txt", "".join(long_lines(0))), "--triangle", "lower", "-b", "ones")


@test
def a_bad_line_ends_all_ranks_with_one_message():
    lines = long_lines(1)
    lines[150000] = "7 x 1.0\n"
    assert "a.mtx:150003" in solve(3, write("a.mtx", long_market(lines)), "-b", "ones", "-o", "x.mtx", code=2)["message"]
    assert os.listdir() == ["a.mtx"]


def refused_as_alone(change):
    matrix = chain(1000)
    matrix.update(change)
    assert solve(4, write_matrix("a.mtx", matrix), code=2)["message"] == report("solve", "a.mtx", code=2)["message"]


add_test("a zero on the last rank's diagonal", refused_as_alone, {(900, 900): 0.0})
add_test("an entry with no image on another rank", refused_as_alone, {(900, 5): 0.5})


@test
def a_stored_rhs_must_fit_and_files_of_one_name_are_not_mixed():
    refused(["solve", write("a.petsc", petsc(REAL) + petsc_vector(B[:3]))], "Vec of 4 rows")
    assert "Vec of 4 rows" in solve(2, "a.petsc", code=2)["message"]
    for folder, diagonal in [("one", 3.0), ("two", 4.0)]:
        os.mkdir(folder)
        assert run("convert", write_matrix("a.mtx", chain(600, diagonal)), f"{folder}/a.petsc").returncode == 0
    for choice, solved in [("on", {"one": 3.0}), ("auto", {"one": 3.0, "two": 4.0})]:
        command = [STARCG, "solve", "a.petsc", "-b", "ones", "-o", "x.mtx", "--mpi", choice]
        assert launch(1, "-wdir", os.path.abspath("one"), *command, ":", "-n", "1", "-wdir", os.path.abspath("two"), *command).returncode == 0
        for folder, diagonal in solved.items():
            assert distance(multiply(chain(600, diagonal), read_vector(f"{folder}/x.mtx")), [1.0] * 600) < 1e-8


@test
def other_refusals():
    assert "matrix-free" in solve(2, "grid:4", code=2)["message"]
    assert "no option" in solve(2, "gen:poisson5:3", "--nonsense", code=2)["message"]
    assert "missing" in solve(2, "gen:poisson5:3", "-o", "missing/x.mtx", code=2)["message"]
    refused(["solve", "gen:poisson5:3", "--mpi", "maybe"], "auto|on|off")


@test
def dirichlet_rows_at_a_border_in_single_precision():
    matrix = chain(600, 3.0)
    del matrix[256, 255], matrix[256, 257]
    solve(3, write_matrix("a.mtx", matrix), "-b", "ones", "-o", "x.mtx", "--precision", "single")
    assert distance(multiply(matrix, read_vector("x.mtx")), [1.0] * 600) < 1e-5


@test
def breakdowns_are_named_as_on_one_rank():
    assert solve(2, write_matrix("a.mtx", chain(600, 1.5)), "--method", "single-reduction", code=1)["status"] == "indefinite_matrix"
    matrix = {(i, i): 1.0 for i in range(600)}
    matrix.update({(0, 599): -1.0, (599, 0): -1.0})
    write_vectors("b.mtx", [1.0] * 599 + [2.0])
    assert solve(2, write_matrix("a.mtx", matrix), "-b", "b.mtx", "--precision", "single", code=1)["status"] == "inconsistent"


def multigrid(source, *options):
    alone, answer = report("solve", source, "--precond", "amg"), solve(4, source, "--precond", "amg", *options)
    assert answer["iterations"] <= 1.2 * alone["iterations"] and answer["relative_error"] < 1e-5
    assert len(answer["levels"]) == len(alone["levels"]) and abs(answer["operator_complexity"] - alone["operator_complexity"]) < 0.02
    return answer


add_test("multigrid with a level that stays spread", multigrid, "gen:diffusion7:40")
add_test("multigrid with rigid-body modes", multigrid, "gen:elasticity:22", "--method", "single-reduction")


@test
def coordinates_are_dealt_out_too():
    assert run("convert", "gen:elasticity:8", "a.mtx", "--coordinates", "xyz.npy").returncode == 0
    assert solve(2, "a.mtx", "--precond", "amg", "--coordinates", "xyz.npy")["iterations"] <= 1.2 * report(
        "solve", "gen:elasticity:8", "--precond", "amg")["iterations"]


@test
def the_rows_at_a_border_become_blocks_of_their_own():
    answer = same_as_alone(2, "gen:poisson5:400", "--method", "single-reduction", "--device", "cpu", env={"STARPU_NCPU": "1"})
    assert [rank["blocks"] for rank in answer["per_rank"]] == [2, 2]


@test
def a_plug_in_and_a_policy():
    answer = solve(2, "gen:diffusion7:16", "--device", "cpu", "--plugin", f"{BUILD}/examples/plugin/.libs/l1.so", env={"STARPU_SCHED": "lws", "STARPU_NCPU": "1"})
    assert answer["preconditioner"] == "l1" and answer["scheduler"] == "lws" and answer["relative_error"] < 1e-5


@test
def ranks_share_the_cores_and_the_report_lists_them():
    done = launch(2, STARCG, "solve", "gen:poisson5:20", "--device", "cpu")
    lines = [line.split() for line in done.stdout.splitlines() if line.startswith("rank ")]
    assert [line[2] for line in lines] == ["256", "144"] and sum(int(line[5]) for line in lines) <= max(machine()["cores"], 2)


@test
def a_program_keeps_its_affinity_may_fork_and_is_told_of_another_mpi():
    done = launch(2, f"{BUILD}/tests/comm/guest")
    assert done.returncode == 0 and done.stdout.count("passed") == 2 and "[starpu]" not in done.stderr, done.stdout + done.stderr


@test
def other_commands_answer_once_and_other_jobs_stay_apart():
    assert json.loads(launch(2, STARCG, "info", "gen:poisson5:3", "--json").stdout)["rows"] == 9
    assert launch(1, STARCG, "solve", "gen:poisson5:3", ":", "-n", "1", STARCG, "solve", "gen:poisson5:4").stdout.count("converged") == 2
    assert launch(2, STARCG, "solve", "gen:poisson5:3", "--mpi", "off").stdout.count("converged") == 2


@test
def two_ranks_share_a_gpu():
    need_gpu()
    for method in ("cg", "single-reduction"):
        answer = same_as_alone(2, "gen:diffusion7:30", "--device", "cuda", "--method", method)
        assert [rank["device"] for rank in answer["per_rank"]] == ["cuda", "cuda"]
    multigrid("gen:diffusion7:40", "--device", "cuda")


main()
