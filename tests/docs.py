"""The commands in the docs, the man page and the help all run, and what these say of each other is true."""
import glob
import os
import re
import shlex
import subprocess
import sys

from support.harness import SOURCE, STARCG, Skip, add_test, launch, main, read, run, test, write, write_vectors
from support.samples import REAL, B, harwell, lower

PAGES = {path: read(path).decode() for path in sorted(glob.glob(f"{SOURCE}/*.md") + glob.glob(f"{SOURCE}/docs/*.md"))}
MAN = read(f"{SOURCE}/docs/starcg.1").decode().replace("\\-", "-")
HELP = "".join(run(*command, "--help").stdout.decode() for command in ([], ["solve"], ["info"], ["convert"], ["tune"], ["machine"]))
PLUGINS = f"{os.path.dirname(STARCG)}/examples/plugin/.libs"


def make_file(name, is_guess):
    """Whatever an example reads. Every matrix has the same size."""
    stem = name.split(".")[0]
    if name == "A.rsa":
        write(name, harwell(lower(REAL), "RSA", B))
    elif stem in ("A", "K", "nodes"):
        done = run("convert", "gen:elasticity:3", *(["other.mtx", "--coordinates"] if stem == "nodes" else []), name)
        if "libarchive" in done.stderr:
            raise Skip("no libarchive")
    elif stem in ("b", "f", "modes") or is_guess:
        assert run("convert", write_vectors("other.mtx", [1.0] * 81), name).returncode == 0


def works(line):
    words = [f"{PLUGINS}/{word}" if word.endswith(".so") else word for word in shlex.split(line.split(" > ")[0], comments=True)]
    start = words.index("starcg") + 1
    for before, word in zip(words[start - 1:], words[start:]):
        make_file(word, is_guess=before == "-x")
    if start > 1 and words[0] in ("mpirun", "srun"):
        done = launch(2, STARCG, *words[start:])
    else:
        done = run(*words[start:], env=dict(word.split("=") for word in words[:start - 1]))
    if "cholesky needs the module" in done.stderr:
        raise Skip("no CHOLMOD")
    assert done.returncode == 0, done.stderr


EXAMPLE = r"^(?: +|\$ |)((?:(?:mpirun|srun) .*|[A-Z_]+=\S+ )?starcg (?:solve|info|convert|tune|machine)\b.*)"
LINES = {line for text in [*PAGES.values(), MAN, HELP] for line in re.findall(EXAMPLE, text.replace("./setup.sh run ", "starcg "), re.MULTILINE)}
# tests/tutorial.py runs the commands on sink.mtx.
for example in sorted(line for line in LINES if not any(word in line for word in ("MATRIX", "[", "sink.mtx"))):
    add_test(example.split("#")[0].strip(), works, example)


@test
def the_chart_shows_the_present_figures():
    drawn = subprocess.run([sys.executable, f"{SOURCE}/bench/chart.py", f"{SOURCE}/docs/performance.md"], capture_output=True, check=True)
    assert drawn.stdout == read(f"{SOURCE}/docs/pictures/time-to-solution.svg")


@test
def the_readme_leads_to_every_page():
    assert not [path for path in PAGES if "/docs/" in path[len(SOURCE):] and f"({path[len(SOURCE) + 1:]})" not in PAGES[f"{SOURCE}/README.md"]]


@test
def every_option_is_in_the_man_page_and_the_manual_and_none_is_made_up():
    def options(text):
        return set(re.findall(r"--[a-z][a-z-]*", text))
    assert options(MAN) == options(HELP) and len(LINES) > 15
    assert options(PAGES[f"{SOURCE}/docs/command-line.md"]) == options(HELP) - {"--bind-to"}
    assert options(PAGES[f"{SOURCE}/docs/migrating.md"]) <= options(HELP)


@test
def every_function_that_is_named_exists():
    interfaces = [*glob.glob(f"{SOURCE}/include/**/*.*h", recursive=True), f"{SOURCE}/bindings/fortran/starcg.f90"]
    headers = "".join(read(path).decode() for path in interfaces)
    names = {name for text in PAGES.values() for name in re.findall(r"`((?:starcg_|STARCG_(?=KEEP|USE|NOT))\w+)`", text)}
    assert len(names) > 30 and not [name for name in names if name not in headers]


@test
def every_link_leads_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            target = os.path.normpath(os.path.join(os.path.dirname(path), target)) if target else path
            headings = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)]
            assert os.path.exists(target) and (not anchor or anchor in headings), f"{path}: {target}#{anchor}"


main()
