"""The tutorial's commands run in order, print what the page shows, and give a temperature that balances the heat."""
import os
import re
import runpy
import subprocess

from support.harness import SOURCE, STARCG, main, read, read_vector, test

PAGE = read(f"{SOURCE}/docs/tutorial.md").decode()

# Timings differ from run to run, and the last two lines from machine to machine.
VARYING = ("seconds", "setup", "tasks", "...", "device", "chosen")


def follow():
    environment = {**os.environ, "SOURCE": SOURCE, "PATH": f"{os.path.dirname(STARCG)}:{os.environ['PATH']}", "STARPU_NCPU": "2",
                   "STARPU_NCUDA": "0"}
    session = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    for command, *shown in (step.splitlines() for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]):
        done = subprocess.run(["bash", "-c", command], env=environment, capture_output=True, text=True, timeout=300, check=False)
        assert done.returncode == 0, f"{command}: {done.stderr}"
        missing = [line for line in shown if not line.startswith(VARYING) and line not in done.stdout.splitlines()]
        assert not missing, f"{command}: no {missing} in {done.stdout}"
        yield command


def heat_to_the_air(temperatures):
    """Through each face that has no neighbour: half a cell of the solid, and then the film of air."""
    conductivity = runpy.run_path(f"{SOURCE}/examples/heat_sink.py")["conductivity"]
    cells = [(x, y, z) for z in range(38) for y in range(60) for x in range(60) if conductivity(x, y, z)]
    solid, steps = set(cells), [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
    return sum(temperature * 1e-6 / (0.5e-3 / conductivity(x, y, z) + 1 / 50)
               for (x, y, z), temperature in zip(cells, temperatures) for i, j, k in steps if (x + i, y + j, z + k) not in solid)


@test
def the_tutorial_can_be_followed():
    assert len(list(follow())) >= 10
    assert abs(heat_to_the_air(read_vector("temperature.mtx")) - 65) < 1e-5
    for name in ("amg", "jacobi"):
        assert read(f"{name}.svg") == read(f"{SOURCE}/docs/pictures/tutorial-{name}.svg"), f"the picture for {name} is out of date"


main()
