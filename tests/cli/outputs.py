"""No output overwrites an input or another output, and "-" is standard output."""
import os
import subprocess

from support.harness import STARCG, chain, launch, main, read, read_vector, refused, report, run, test, write, write_matrix, write_vectors

OUTPUTS = ["-o", "--history", "--plot", "--trace"]


def system():
    return ["solve", write_matrix("a.mtx", chain(6)), "-b", write_vectors("b.mtx", [1.0] * 6)]


def contents():
    return {name: read(name) for name in os.listdir() if os.path.isfile(name)}


def refused_harmlessly(arguments, *words):
    before = contents()
    refused(arguments, *words)
    assert contents() == before


def other_names(path):
    """Makes links to the file, which need not exist, and gives several paths that lead to it."""
    os.mkdir("folder")
    os.symlink(".", "here")
    os.symlink(f"../{path}", "folder/link")
    os.symlink(os.path.abspath("folder/link"), "chain")
    names = [path, f"./{path}", os.path.abspath(path), f"folder/../{path}", f"here/{path}", "folder/link", "chain"]
    if os.path.exists(path):
        os.link(path, "hard")
        names.append("hard")
    return names


@test
def two_outputs_may_not_be_one_file():
    for i, first in enumerate(OUTPUTS):
        for second in OUTPUTS[i + 1:]:
            refused_harmlessly([*system(), first, "same.csv", second, "same.csv"], f"{first} same.csv and {second} same.csv")
    refused_harmlessly(["convert", "gen:elasticity:2", "k.mtx", "--coordinates", "k.mtx"], "OUT k.mtx and --coordinates k.mtx")
    refused_harmlessly(["convert", "a.mtx", "k.mtx", "--coordinates", "v", "--rhs", "v"], "same file")
    report(*system(), "-o", "/dev/null", "--history", "/dev/null")


@test
def nor_through_links_to_a_file_that_is_yet_to_be_made():
    names = other_names("x.csv")
    for name in names:
        refused_harmlessly([*system(), "-o", "x.csv", "--history", name], "same file", name)
    report(*system(), "-o", "chain", "--history", "folder/x.csv")
    assert os.path.islink("chain") and len(read_vector("x.csv")) == 6 and b"residual" in read("folder/x.csv")


@test
def no_output_may_be_an_input():
    inputs = {option: write(option[2:], "unread") for option in ("--guess", "--coordinates", "--near-nullspace", "--preconditioning-matrix")}
    arguments = [*system(), *(word for pair in inputs.items() for word in pair)]
    for output in OUTPUTS:
        for path in ("a.mtx", "b.mtx", *inputs.values()):
            if (output, path) != ("-o", "guess"):
                refused_harmlessly([*arguments, output, path], f"{output} {path} would overwrite the input")
    refused_harmlessly(["info", "a.mtx", "--plot", "a.mtx"], "would overwrite the input MATRIX a.mtx")
    refused_harmlessly(["convert", "a.mtx", "a.mtx"], "would overwrite")
    refused_harmlessly(["convert", "a.mtx", "k.mtx", "--rhs", "a.mtx"], "would overwrite")
    plugin = write("l1.so", read(f"{os.path.dirname(STARCG)}/examples/plugin/.libs/l1.so"))
    refused_harmlessly([*system(), "--plugin", plugin, "-o", plugin], "would overwrite the input --plugin")


@test
def nor_through_links_standard_input_or_numbered_parts():
    arguments = system()
    for name in other_names("a.mtx"):
        refused_harmlessly([*arguments, "--plot", name], "would overwrite the input MATRIX a.mtx")
        refused_harmlessly(["info", name, "--plot", "a.mtx"], "would overwrite")
    with open("a.mtx", "rb") as matrix:
        done = subprocess.run([STARCG, "convert", "-", "a.mtx"], stdin=matrix, capture_output=True, check=False)
    assert done.returncode == 2 and b"would overwrite" in done.stderr
    for part in range(3):
        write(f"ij.{part:05}", "unread")
    for name in ("ij", "ij.00000"):
        refused_harmlessly(["solve", name, "-b", "ones", "-o", "ij.00002"], "would overwrite")


@test
def words_that_are_not_files_do_not_collide():
    report("solve", "gen:poisson5:2", "-b", "ones", "-o", write("ones", "old"), "--history", write("gen:poisson5:2", "old"))
    assert len(read_vector("ones")) == 4


@test
def the_solution_may_replace_the_guess():
    report(*system(), "-o", "x.mtx", "--max-iter", "1", code=1)
    os.symlink("x.mtx", "link.mtx")
    assert report(*system(), "-x", "link.mtx", "-o", "x.mtx")["iterations"] > 0
    assert report(*system(), "-x", "x.mtx", "-o", "x.mtx")["iterations"] == 0
    refused_harmlessly([*system(), "-x", "b.mtx", "-o", "b.mtx"], "would overwrite the input -b")


@test
def a_dash_is_standard_output_and_the_report_makes_way():
    for command in ([*system(), "-o"], [*system(), "--history"], [*system(), "--plot"], ["info", "a.mtx", "--plot"], ["convert", "a.mtx"]):
        to_file, to_stream = run(*command, "file.mtx"), run(*command, "-")
        assert to_stream.returncode == 0 and to_stream.stdout == read("file.mtx") and not os.path.exists("-")
        assert to_stream.stderr.encode().splitlines()[:1] == to_file.stdout.splitlines()[:1]
    x = run(*system(), "-o", "-", "--quiet")
    assert x.stderr == "" and report(*system(), "-x", "-", stdin=x.stdout)["iterations"] == 0
    with open("redirected.mtx", "wb") as file:
        done = subprocess.run([STARCG, *system(), "-o", "redirected.mtx"], stdout=file, stderr=subprocess.PIPE, check=True)
    assert read("redirected.mtx") == x.stdout and b"converged" in done.stderr
    for other in ("-", "/dev/stdout"):
        refused_harmlessly([*system(), "-o", other], f"-o {other} and --json")
        done = run(*system(), "-o", "-", "--history", other)
        assert (done.returncode, done.stdout) == (2, b"") and "same file" in done.stderr
    assert run(*system(), "-o", "./-").returncode == 0 and read("-") == x.stdout


@test
def a_closed_pipe_is_an_error():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([STARCG, *system(), "-o", "-"], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert done.returncode == 3 and b"cannot write standard output: Broken pipe" in done.stderr


@test
def ranks_refuse_together_and_write_one_plain_stream():
    done = launch(2, STARCG, *system(), "--plot", "a.mtx", env={"TERM": "xterm", "NO_COLOR": ""})
    assert done.returncode == 2 and done.stderr.count("would overwrite") == 1 and "\x1b" not in done.stderr
    done = launch(2, STARCG, *system(), "-o", "x.mtx", env={"TERM": "xterm", "NO_COLOR": ""})
    assert "converged" in done.stdout and "\x1b" not in done.stdout
    done = launch(2, STARCG, *system(), "-o", "-")
    assert done.stdout.encode() == read("x.mtx") and "converged" in done.stderr


main()
