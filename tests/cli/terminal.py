"""What only a terminal gets: the progress line, colours and completion."""
import os
import pty
import select
import signal
import subprocess
import time

from support.harness import SOURCE, STARCG, chain, main, read, run, test, write, write_matrix

ENDLESS = ["solve", "gen:diffusion7:30", "--precond", "jacobi", "--device", "cpu", "--repeat", "1000000"]


def on_terminal(arguments, until=None, then=lambda process: process.send_signal(signal.SIGINT), **variables):
    """All that it shows. Once that holds `until`, `then` is called."""
    master, slave = pty.openpty()
    process = subprocess.Popen([STARCG, *arguments], stdin=subprocess.PIPE, stdout=slave, stderr=slave,
                               env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables},
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    os.close(slave)
    shown, deadline = b"", time.monotonic() + 120
    try:
        while select.select([master], [], [], max(deadline - time.monotonic(), 0))[0]:
            shown += os.read(master, 4096)
            if until and until in shown:
                until = then(process)
    except OSError:  # it has closed the terminal
        pass
    process.kill()
    process.wait()
    os.close(master)
    return shown


@test
def a_long_solve_shows_its_residual_and_the_time_left_and_then_erases_them():
    lines, after = on_terminal(ENDLESS, b" s left").rsplit(b"\r\x1b[K", 1)
    assert b"\rsolving: iteration " in lines and b", residual " in lines and b"\n" not in lines and after.startswith(b"matrix ")


@test
def a_slow_read_shows_too_and_an_error_gets_a_clean_line():
    def finish(process):
        process.stdin.write(b"1 1 x\n2 2 x\n")
        process.stdin.close()
    assert b"\r\x1b[Kstarcg: standard input" in on_terminal(["info", "-"], b"\rreading", finish, NO_COLOR="1")


@test
def pipes_dumb_terminals_and_quiet_get_none():
    text = read(write_matrix("a.mtx", chain(5)))
    master, slave = pty.openpty()
    processes = [subprocess.Popen([STARCG, "solve", "-", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stream,
                                  env={**os.environ, "TERM": kind})
                 for stream, kind, flags in [(subprocess.STDOUT, "xterm", []), (slave, "dumb", []), (slave, "xterm", ["--quiet"])]]
    time.sleep(1)
    for process in processes:
        output = process.communicate(text)[0]
        assert process.returncode == 0 and b"\r" not in output and b"\x1b" not in output
    assert not select.select([master], [], [], 0)[0] or b"\x1b" not in os.read(master, 4096)


@test
def colours_unless_refused():
    assert b"\x1b[32mconverged\x1b[0m" in on_terminal(["solve", "gen:poisson5:4"])
    assert b"\x1b[31mmax_iterations" in on_terminal(["solve", "gen:poisson5:4", "--max-iter", "1"])
    assert b"\x1b[3" not in on_terminal(["solve", "gen:poisson5:4"], NO_COLOR="1") + run("solve", "gen:poisson5:4").stdout


def complete(*words):
    script = f'. "{SOURCE}/scripts/starcg.bash"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))' + """
        _starcg "$1" "${@: -1}" "${@: -2:1}"; for word in "${COMPREPLY[@]}"; do echo "$word"; done"""
    return sorted(subprocess.check_output(["bash", "-c", script, "-", STARCG, *words], universal_newlines=True).splitlines())


@test
def completion():
    write("my matrix.mtx", "")
    assert complete("") == ["--help", "--version", "convert", "info", "machine", "solve", "tune"]
    assert complete("solve", "--pre") == ["--precision", "--precond", "--preconditioning-matrix"]
    assert complete("info", "--p") == ["--plot"]
    assert complete("solve", "--device", "c") == complete("solve", "--device", "=", "c") == ["cpu", "cuda"]
    assert complete("solve", "-b", "m") == ["manufactured", "my matrix.mtx"]
    assert complete("solve", "--json", "m") == complete("info", "") == ["my matrix.mtx"] and complete("solve", "--rtol", "") == []


main()
