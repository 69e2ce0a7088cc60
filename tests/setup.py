"""setup.sh fails early and clearly when it cannot do what is asked. .ci/run covers the paths that succeed."""
import os
import subprocess

from support.harness import SOURCE, main, test, write

SCRIPT = f"{SOURCE}/setup.sh"


def fails(arguments, code, words, build="build"):
    for tool in ("apt-get", "dpkg", "sudo"):  # a test installs nothing
        os.chmod(write(tool, "#!/bin/sh\nexit 1\n"), 0o755)
    env = {**os.environ, "STARCG_BUILD_DIR": build, "PATH": f"{os.getcwd()}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", SCRIPT, *arguments], env=env,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60, check=False)
    assert done.returncode == code and words in done.stdout, done.stdout


@test
def bad_usage():
    fails([], 2, "expected run, check or install")
    fails(["install"], 2, "one PREFIX")
    fails(["check", "--with-cudaa"], 2, "--with-cudaa")


@test
def required_cuda_does_not_fall_back():
    fails(["run", "--with-cuda=absent"], 1, "no bin/nvcc")


@test
def a_bad_tarball_does_not_fall_back():
    fails(["run", "--starpu-tarball=absent.tar.gz"], 1, "no such StarPU tarball")
    fails(["--without-cuda", "--starpu-tarball", write("starpu.tar.gz", "junk"), "run"], 1, "cannot build StarPU from")


@test
def a_path_that_libtool_cannot_take():
    fails(["run"], 1, "spaces", build="my build")


main()
