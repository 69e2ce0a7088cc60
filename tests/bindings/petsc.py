"""The plug-in, loaded into PETSc programs that were built without it."""
import functools
import glob
import os
import re
import subprocess
import tempfile

from support.harness import MPI_SETTINGS, SOURCE, STARCG, Skip, add_test, launch, main, read, test

PLUGIN = os.path.join(os.path.dirname(STARCG), "bindings/petsc/.libs/libstarcg_petsc.so")
ROLES = {"pc": "-ksp_type cg -pc_type starcg", "ksp": "-ksp_type starcg"}
programs = tempfile.TemporaryDirectory()


def pkg_config(*arguments):
    return subprocess.run(["pkg-config", *arguments], capture_output=True, text=True, check=True).stdout.split()


@functools.cache
def built(name):
    if not os.path.exists(PLUGIN):
        raise Skip("no PETSc")
    places = [f"{SOURCE}/tests/bindings", *(f"{root}/share/petsc/examples/src/ksp/ksp/tutorials" for root in (*pkg_config("--variable=prefix", "PETSc"), "/usr/share/petsc/*"))]
    sources = [path for place in places for path in glob.glob(f"{place}/{name}.c")]
    if not sources:
        raise Skip("PETSc's tutorials are not installed")
    subprocess.run(["cc", sources[0], *pkg_config("--cflags", "--libs", "PETSc", "mpi"), "-lm", "-o", f"{programs.name}/{name}"], check=True)
    return f"{programs.name}/{name}"


def output(name, options, ranks=1, fails=False):
    command = [built(name), "-dll_append", PLUGIN, *options.split()]
    done = launch(ranks, *command) if ranks > 1 else subprocess.run(command, capture_output=True, text=True, check=False, timeout=300,
                                                                    env={**os.environ, **MPI_SETTINGS})
    assert (done.returncode != 0) == fails and "Caught signal" not in done.stderr, done.stdout + done.stderr
    return done.stdout + done.stderr


def solves(text):
    return [(reason, int(count), float(error)) for reason, count, error in re.findall(r"^solved \w+ (\w+) (\d+) (\S+)", text, re.MULTILINE)]


def all_solved(text):
    found = solves(text)
    assert len(found) == 5 and all(reason == "CONVERGED_RTOL" and error < 1e-7 for reason, _, error in found), found
    return [count for _, count, _ in found]


def follows_the_operator(role, form, ranks):
    text = output("petsc_host", f"{ROLES[role]} -mat_type {form} -mat_ignore_lower_triangular -starcg_precond amg -ksp_view -malloc_dump", ranks)
    assert max(all_solved(text)[:3]) < 30 and text.count("preconditioner: amg") == 5 and "bindings/petsc" not in text, text


@functools.cache
def answers(name, options, ranks):
    text = output(name, f"{options} -ksp_rtol 1e-10 -ksp_view_solution", ranks)
    return text, [float(number) for number in re.findall(r"^(-?\d[\d.e+-]*)$", text, re.MULTILINE)]


def tutorial_gives_its_usual_answer(name, options, role, ranks):
    (_, usual), (text, found) = answers(name, options, ranks), answers(name, f"{options} -{role}_type starcg -ksp_view", ranks)
    assert len(found) == len(usual) > 500 and max(abs(f - u) for f, u in zip(found, usual)) < 2e-5 * max(map(abs, usual))
    assert text.count("type: starcg") == (2 if role == "ksp" else 1)


for each in ROLES:
    for count in (1, 3):
        for matrix in ("aij", "baij", "sbaij"):
            add_test(f"as the {each} it follows an {matrix} matrix on {count} ranks", follows_the_operator, each, matrix, count)
        for tutorial in (("ex2", "-m 30 -n 30"), ("ex45", "-da_refine 1")):
            add_test(f"as the {each} it solves {tutorial[0]} on {count} ranks", tutorial_gives_its_usual_answer, *tutorial, each, count)


@test
def the_manuals_commands_run():
    commands = re.findall(r"^    (?:mpirun -n (\d+) )?\./(\w+) -dll_append \S+ (.*)", read(f"{SOURCE}/docs/petsc.md").decode(), re.MULTILINE)
    assert len(commands) == 2
    for ranks, name, options in commands:
        assert float(re.search(r"Norm of error (\S+)", output(name, options, int(ranks or 1)))[1]) < 1e-2


@test
def coordinates_and_the_near_nullspace_reach_multigrid():
    def iterations(more):
        text = output("ex56", f"-ne 9 -alpha 1 -ksp_rtol 1e-8 -ksp_type starcg -starcg_precond amg -ksp_converged_reason {more}")
        return int(re.search(r"CONVERGED_RTOL iterations (\d+)", text)[1])

    assert max(iterations(""), iterations("-use_mat_nearnullspace")) < 0.6 * iterations("-starcg_dofs_per_node 1")


@test
def unsymmetric_and_negative_matrices_are_solved():
    assert "method: bicgstab" in (text := output("petsc_host", "-ksp_type starcg -drift 0.3 -ksp_view")) and all_solved(text)
    assert "preconditioner: jacobi" in (text := output("petsc_host", "-pc_type starcg -drift 0.3 -ksp_view")) and all_solved(text)
    assert all_solved(output("petsc_host", "-ksp_type starcg -sign -1"))
    assert solves(output("petsc_host", "-ksp_type richardson -pc_type starcg -sign -1 -ksp_max_it 200"))[0][0] == "CONVERGED_RTOL"


@test
def reasons_follow_petscs_settings():
    for options, wanted in (("-ksp_max_it 4", ("DIVERGED_ITS", 4)), ("-ksp_max_it 5 -ksp_norm_type none", ("CONVERGED_ITS", 5)),
                            ("-own_test", ("CONVERGED_STEP_LENGTH", 3)), ("-ksp_atol 1e9", ("CONVERGED_ATOL", 0))):
        assert solves(output("petsc_host", f"-ksp_type starcg {options}"))[0][:2] == wanted, options


@test
def monitors_see_the_iterates():
    text = output("petsc_host", "-ksp_type starcg -ksp_max_it 6 -ksp_monitor_true_residual", 2)
    norms = re.findall(r"resid norm (\S+) true resid norm (\S+)", text)
    assert len(norms) == 5 * 7 and all(abs(float(told) / float(true) - 1) < 1e-6 for told, true in norms), text


@test
def bad_input_is_petscs_error():
    for options, words, ranks in (("-starcg_precond best", "precond", 1), ("-sign nan", "not finite", 1), ("-drift 0.3 -starcg_method cg", "not symmetric", 2),
                                  ("-pc_type gamg", "-starcg_precond", 1)):
        text = output("petsc_host", f"-ksp_type starcg {options}", ranks, fails=True)
        assert re.search(f"PETSC ERROR: .*starcg.*{words}", text), text


main()
