"""The exported functions, the flags and the JSON keys are exactly those in promises.txt."""
import glob
import os
import re
import subprocess

from support.harness import SOURCE, STARCG, main, read, report, run, test, write

PROMISED = [line.split() for line in read(f"{SOURCE}/tests/promises.txt").decode().splitlines() if not line.startswith("#")]


def check(kind, found):
    promised = {line[-1] for line in PROMISED if " ".join(line[:-1]) == kind}
    assert found == promised, f"{kind}: broken {sorted(promised - found)}, new {sorted(found - promised)}"


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value if isinstance(item, dict) for key in keys(item, path)} or {path[:-1]}
    if not isinstance(value, dict) or path in ("encodings.", "setup_phases."):
        return {path[:-1]}
    return {key for name, item in value.items() for key in keys(item, f"{path}{name}.")}


@test
def exactly_the_documented_functions_are_exported():
    headers = "".join(read(path).decode() for path in glob.glob(f"{SOURCE}/include/**/*.h", recursive=True))
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", f"{os.path.dirname(STARCG)}/.libs/libstarcg.so"])
    check("function", {line.split()[-1] for line in symbols.decode().splitlines()})
    for before in ("", r"\*/\n"):
        check("function", set(re.findall(before + r"STARCG_API [^;(]*\b(starcg_\w+)\(", headers)) - {"starcg_plugin"})


@test
def flags():
    for command in ("solve", "info", "convert", "tune", "machine"):
        text = run(command, "--help").stdout.decode().split("examples:")[0]
        found = set(re.findall(r"^  (-\w),", text, re.MULTILINE))
        for name, values in re.findall(r"^  .{4}(--\S+) (\S*)", text, re.MULTILINE):
            found.update([name], (f"{name}={value}" for value in values.split("|") if re.match("[a-z0-9]", value)))
        check(f"flag {command}", found)


@test
def json_keys():
    check("key solve", keys(report("solve", "gen:poisson5:30", "--precond", "amg", "--max-iter", "1", code=1)))
    check("key info", keys(report("info", "gen:poisson5:3")))
    check("key convert", keys(report("convert", "gen:poisson5:3", "a.mtx")))
    check("key tune", keys(report("tune", "gen:poisson5:3", "--device", "cpu", "--blocks", "1", "--budget", "1")))
    check("key machine", set(report("machine")))
    check("key error", keys(report("info", write("a.mtx", "?"), code=2)))


main()
