"""A signal leaves a whole x or the old file, and no temporary one."""
import contextlib
import ctypes
import errno
import glob
import json
import os
import platform
import signal
import struct
import subprocess
import tempfile
import time

from support.harness import MPI_SETTINGS, MPIEXEC, STARCG, Skip, add_test, main, need_mpi, read, report, test, write

ROWS = 490000
SYSTEM = ["solve", "gen:poisson5:700", "--device", "cpu"]
ENDLESS = [STARCG, *SYSTEM, "--iterations", "1000000", "-o", "x.mtx", "--json"]
BRIEF = [STARCG, *SYSTEM, "--iterations", "1", "-o", "x.mtx", "--json"]
CONVERT = [STARCG, "convert", "gen:poisson5:700", "x.mtx"]


def default_signals():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


OPENAT = {"x86_64": 257, "aarch64": 56}


def like_nfs():
    """Makes open with O_TMPFILE fail in this process, as it does on NFS, by a seccomp filter."""
    load, equal, any_bit, give = 0x20, 0x15, 0x45, 0x06
    steps = [(load, 0, 0, 0), (equal, 0, 3, OPENAT[platform.machine()]), (load, 0, 0, 32), (any_bit, 0, 1, os.O_TMPFILE & ~os.O_DIRECTORY),
             (give, 0, 0, 0x50000 | errno.EOPNOTSUPP), (give, 0, 0, 0x7fff0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl, no_new_privileges, set_seccomp = ctypes.CDLL(None).prctl, 38, 22
    assert prctl(no_new_privileges, 1, 0, 0, 0) == 0 and prctl(set_seccomp, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
    default_signals()


@contextlib.contextmanager
def started(command, prepare=default_signals, **more):
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=prepare, **more) as child:
        try:
            yield child
        finally:
            child.kill()


def wait_until(child, condition):
    deadline = time.monotonic() + 200
    while not (found := condition()):
        assert child.poll() is None and time.monotonic() < deadline, "it never came to that"
        time.sleep(0.001)
    return found


def is_solving(pid):
    """StarPU's workers start in the first solve, once the signals are caught."""
    with contextlib.suppress(OSError):
        return any(read(name).startswith(b"CPU") for name in glob.glob(f"/proc/{pid}/task/*/comm"))


def new_file(pid):
    """The name of the file in this folder that the process has begun to write."""
    for link in glob.glob(f"/proc/{pid}/fd/*"):
        with contextlib.suppress(OSError):
            if os.path.dirname(name := os.readlink(link)) == os.getcwd() and os.stat(link).st_size > 0:
                return name
    return None


def signal_during_write(child, number):
    """Gives the name that the new file had."""
    name = wait_until(child, lambda: new_file(child.pid))
    child.send_signal(number)
    child.communicate(timeout=200)
    return name


def state_of_x():
    assert os.listdir() == ["x.mtx"], os.listdir()
    text = read("x.mtx")
    assert text == b"old" or (text.endswith(b"\n") and text.count(b"\n") == ROWS + 2)
    return "old" if text == b"old" else "whole"


@test
def a_signal_stops_the_solve_and_x_goes_on():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        with started(ENDLESS) as child:
            wait_until(child, lambda: is_solving(child.pid))
            time.sleep(0.5)
            child.send_signal(number)
            answer = json.loads(child.communicate(timeout=200)[0].decode())
        assert (child.returncode, answer["status"], state_of_x()) == (128 + number, "interrupted", "whole")
        assert report(*SYSTEM, "-x", "x.mtx", "--iterations", "0")["relative_residual"] == answer["relative_residual"]


def signals_during_a_write(prepare, fatal):
    if prepare is like_nfs and platform.machine() not in OPENAT:
        raise Skip("the seccomp filter is written for x86-64 and AArch64")
    with started(BRIEF, prepare) as child:
        name = signal_during_write(child, signal.SIGHUP)
    assert state_of_x() == "whole" and child.returncode in (0, 128 + signal.SIGHUP) and (prepare is not like_nfs or name.endswith(".tmp"))
    for command, first, second in [(ENDLESS, signal.SIGINT, signal.SIGINT), (BRIEF, None, fatal), (CONVERT, None, signal.SIGTERM)]:
        for _ in range(10):  # on a busy machine, the write may end before the signal comes
            write("x.mtx", "old")
            with started(command, prepare) as child:
                if first:
                    wait_until(child, lambda child=child: is_solving(child.pid))
                    child.send_signal(first)
                signal_during_write(child, second)
            assert os.listdir() == ["x.mtx"], os.listdir()
            if read("x.mtx") == b"old":
                break
        assert state_of_x() == "old" and child.returncode == -second


add_test("a first signal lets a write finish, and a fatal one leaves the old file", signals_during_a_write, default_signals, signal.SIGKILL)
add_test("likewise on a file system without unnamed files", signals_during_a_write, like_nfs, signal.SIGUSR1)


def descendants_of(pid):
    for name in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(read(name).rsplit(b")", 1)[1].split()[1]) == pid:
                yield int(name.split("/")[2])
                yield from descendants_of(int(name.split("/")[2]))


def stop_launcher(command, ready, grace):
    with tempfile.TemporaryDirectory() as own, started([MPIEXEC, "-n", "2", *command], stdin=subprocess.DEVNULL, env={
            **os.environ, **MPI_SETTINGS, "TMPDIR": own, "OMPI_MCA_odls_base_sigkill_timeout": grace}) as launcher:
        wait_until(launcher, lambda: any(map(ready, descendants_of(launcher.pid))))
        launcher.terminate()
        launcher.communicate(timeout=200)


@test
def a_launcher_that_is_stopped_leaves_a_whole_x_or_the_old_one():
    need_mpi()
    for command, ready, grace in [(BRIEF, new_file, "0"), (ENDLESS, is_solving, "1")]:
        write("x.mtx", "old")
        stop_launcher(command, ready, grace)
        print(f"# with {grace} s before SIGKILL, x is {state_of_x()}")


main()
