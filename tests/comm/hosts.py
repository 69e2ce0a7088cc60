"""Ranks on two hosts. Each host is a network namespace with a name of its own, and a virtual cable joins the two."""
import contextlib
import json
import os
import shutil
import signal
import subprocess
import time

from support.harness import MPI_SETTINGS, MPIEXEC, STARCG, Skip, add_test, chain, main, need_mpi, read, report, test, write, write_matrix

ADDRESSES = ("192.0.2.1", "192.0.2.2")  # reserved for examples, and known only inside the namespaces
NAMESPACES = ("--net", "--uts", "--mount")


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)


class Host:
    """It lasts as long as a process that waits for its standard input to close."""

    def __init__(self, name, start):
        # MPICH looks for the cable in /sys, which shows the network of whoever mounted it.
        script = f"mount -t sysfs none /sys 2>/dev/null; hostname {name} && echo up && exec cat"
        self.holder = subprocess.Popen([*start, *NAMESPACES, "sh", "-c", script],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        answer = self.holder.stdout.readline().decode().strip()
        if answer != "up":
            raise Skip(f"this kernel gives no namespaces: {answer}")
        self.enter = ["nsenter", "--target", str(self.holder.pid), "--user", "--preserve-credentials", "--wd", *NAMESPACES]

    def ip(self, words):
        return subprocess.check_output([*self.enter, "ip", *words.split()], text=True)

    def bytes_received(self):
        lines = read(f"/proc/{self.holder.pid}/net/dev").decode().splitlines()
        return next(int(line.split()[1]) for line in lines if line.split()[0] == "cable:")

    def ranks(self):
        network, found = os.readlink(f"/proc/{self.holder.pid}/ns/net"), []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{pid}/ns/net") == network and os.readlink(f"/proc/{pid}/exe").endswith("starcg"):
                    found.append(int(pid))
        return found


@contextlib.contextmanager
def two_hosts():
    need_mpi()
    if not all(map(shutil.which, ("ip", "nsenter", "unshare"))):
        raise Skip("no ip, nsenter or unshare")
    first = Host("first", ["unshare", "--map-root-user"])
    second = Host("second", [*first.enter, "unshare"])
    first.ip(f"link add name cable type veth peer name cable netns {second.holder.pid}")
    for host, address in zip((first, second), ADDRESSES):
        host.ip(f"address add {address}/24 dev cable")
        host.ip("link set cable up")
        host.ip("link set lo up")
    wait_until(lambda: all("state UP" in host.ip("link show cable") for host in (first, second)), 10)
    # In place of ssh. It gets options, the host, and a command for that host's shell.
    write("remote", f'#!/bin/sh\nuntil [ "$1" = {ADDRESSES[1]} ]; do shift; done\nshift\n'
          f'exec nsenter --target {second.holder.pid} --wd {" ".join(NAMESPACES)} sh -c "$*"\n')
    os.chmod("remote", 0o700)
    try:
        yield first, second
    finally:
        for host in (first, second):
            for pid in host.ranks():
                os.kill(pid, signal.SIGKILL)
            host.holder.communicate()


def start_solve(first, ranks_each, *arguments):
    remote = os.path.abspath("remote")
    open_mpi = {"OMPI_MCA_plm_rsh_agent": remote, "PRTE_MCA_plm_ssh_agent": remote, "OMPI_MCA_btl": "tcp,self"}
    mpich = {"HYDRA_LAUNCHER": "rsh", "HYDRA_LAUNCHER_EXEC": remote, "HYDRA_IFACE": "cable", "UCX_TLS": "tcp,self",
             "UCX_NET_DEVICES": "cable"}
    hosts = ",".join(f"{address}:{ranks_each}" for address in ADDRESSES)
    return subprocess.Popen([*first.enter, MPIEXEC, "-host", hosts, "-n", str(2 * ranks_each), STARCG, "solve", *arguments],
                            env={**os.environ, **MPI_SETTINGS, **open_mpi, **mpich, "TMPDIR": os.getcwd()},
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def the_same_bytes_as_one_process(ranks_each, *arguments):
    arguments = [*arguments, "--reproducible"]
    with two_hosts() as (first, _):
        job = start_solve(first, ranks_each, *arguments, "-o", "x.mtx", "--json")
        output, errors = job.communicate(timeout=200)
        assert job.returncode == 0, errors
        answer, alone = json.loads(output), report("solve", *arguments, "-o", "alone.mtx")
        assert answer["ranks"] == 2 * ranks_each and answer["iterations"] == alone["iterations"] > 10
        assert read("x.mtx") == read("alone.mtx")
        assert first.bytes_received() > 8 * answer["per_rank"][-1]["rows"], "x did not come over the cable"


add_test("the same bytes as one process, with a rank on each host", the_same_bytes_as_one_process, 1, "gen:diffusion7:24")
add_test("the same bytes as one process, with two ranks on each host", the_same_bytes_as_one_process, 2, "gen:mesh:21",
         "--method", "single-reduction", "--rtol", "1e-4")


def killing_a_rank_ends_the_job(victim):
    with two_hosts() as hosts:
        job = start_solve(hosts[0], 1, "gen:diffusion7:48", "--iterations", "100000000", "-o", "x.mtx")
        wait_until(lambda: job.poll() is not None or hosts[1].bytes_received() > 10**6, 100)
        assert job.poll() is None and [len(host.ranks()) for host in hosts] == [1, 1]
        os.kill(hosts[victim].ranks()[0], signal.SIGKILL)
        said = "".join(job.communicate(timeout=15))
        wait_until(lambda: not hosts[0].ranks() + hosts[1].ranks(), 5)
        assert job.returncode != 0 and ("signal 9" in said or "EXIT CODE: 9" in said), said  # Open MPI's words, or MPICH's


add_test("killing the first rank ends the job, with a message", killing_a_rank_ends_the_job, 0)
add_test("killing the other host's rank ends the job, with a message", killing_a_rank_ends_the_job, 1)


@test
def an_error_on_the_other_host_is_reported_once():
    with two_hosts() as (first, _):
        job = start_solve(first, 1, write_matrix("a.mtx", {**chain(1000), (899, 899): -2.0}))
        errors = job.communicate(timeout=100)[1]
        assert job.returncode == 2 and errors.count("starcg: ") == 1 and "900" in errors, errors


main()
