"""The Fortran module. tests/installed.sh builds its example, also with CMake."""
import os
import shutil
import subprocess

from support.harness import SOURCE, STARCG, Skip, main, test


@test
def a_program_solves_and_stops_on_a_failure_that_it_does_not_ask_about():
    if not shutil.which("gfortran"):
        raise Skip("no gfortran")
    library = os.path.join(os.path.dirname(STARCG), ".libs")
    subprocess.run(["gfortran", "-std=f2018", "-Wall", "-Wextra", "-Werror", "-fcheck=bounds", f"{SOURCE}/bindings/fortran/starcg.f90",
                    f"{SOURCE}/tests/bindings/fortran_host.f90", f"-L{library}", f"-Wl,-rpath,{library}", "-lstarcg", "-o", "host"], check=True)
    good, bad = (subprocess.run(command, capture_output=True, text=True, check=False) for command in (["./host"], ["./host", "fail"]))
    assert good.stdout == "all as expected\n", good.stderr
    assert bad.returncode == 1 and not bad.stdout and "starcg: column 1 did not converge" in bad.stderr, bad.stderr


main()
