"""scripts/check_layers.py catches each kind of violation in a small tree, and finds none in the real one."""
import os
import subprocess
import sys

from support.harness import SOURCE, add_test, main, test, write

# Each file's includes. The tree is valid, and uses every exception to the rules.
VALID = {
    "include/starcg.h": ["<stdint.h>"],
    "include/starcg/codelet.h": ["<starcg.h>", "<starpu.h>"],
    "src/base/clock.h": ["<time.h>"],
    "src/base/error.c": ['"base/error.h"'],
    "src/base/error.h": ['"starcg.h"'],
    "src/base/try.h": ['"base/error.h"'],
    "src/kernel/kernel.h": ['"starcg.h"'],
    "cpu/level.h": ['"kernel/kernel.h"'],
    "cuda/cg_loop.cu": ['"krylov/cg.h"'],
    "cuda/recurrences.cuh": ['"krylov/recurrences.h"'],
    "src/runtime/starpu/runtime.h": ["<starpu.h>", '"cpu/level.h"'],
    "src/runtime/machine/machine.h": ['"runtime/starpu/runtime.h"'],
    "src/precond/amg/cycle.h": ['"runtime/machine/machine.h"'],
    "src/precond/precond.h": ['"precond/amg/cycle.h"'],
    "src/krylov/cg.h": ['"kernel/kernel.h"', '"krylov/scalars.h"'],
    "src/krylov/method.h": ['"krylov/cg.h"', '"krylov/recurrences.h"', '"precond/precond.h"'],
    "src/krylov/recurrences.h": ['"krylov/cg.h"'],
    "src/krylov/scalars.h": [],
    "src/solver/options.h": ['"krylov/method.h"'],
    "src/io/formats/npy.c": ['"solver/options.h"'],
    "src/cli/cli.h": ['"starcg.h"', '"base/clock.h"'],
    "src/cli/main.c": ['"cli/cli.h"'],
    "tests/tap.h": ['"solver/options.h"'],
}

# A title, a file, the include that is added to it, its layer, and the header's.
VIOLATIONS = [
    ("an upward include", "src/kernel/sums.h", '"solver/options.h"', "kernel", "solver"),
    ("an upward include in angle brackets", "cpu/dot.c", "<cli/cli.h>", "cpu and cuda", "cli"),
    ("an upward include by a relative path", "src/base/text.c", '"../kernel/kernel.h"', "base", "kernel"),
    ("an upward include within the runtime", "src/runtime/starpu/runtime.c", '"runtime/machine/machine.h"', "runtime/starpu", "runtime/machine"),
    ("an upward include from a nested layer", "src/precond/amg/cycle.c", '"precond/precond.h"', "precond/amg", "precond"),
    ("a private header in a public one", "include/starcg/grid.h", '"base/clock.h"', "include", "base"),
    ("a header of no layer", "src/solver/solve.c", '"tests/tap.h"', "solver", "no layer"),
    ("a private header in the command", "src/cli/main.c", '"solver/options.h"', "cli", "solver"),
    ("a compiled helper in the command", "src/cli/main.c", '"base/error.h"', "cli", "base"),
    ("a compiled helper behind a header-only one", "src/cli/main.c", '"base/try.h"', "cli", "base"),
    ("StarPU in a CPU kernel", "cpu/dot.c", "<starpu.h>", "cpu and cuda", "StarPU"),
    ("StarPU in a CUDA kernel", "cuda/setup/passes.cu", "<starpu_cuda.h>", "cpu and cuda", "StarPU"),
    ("StarPU behind a public header in a kernel", "cpu/dot.c", '"starcg/codelet.h"', "cpu and cuda", "include"),
    ("host code in a method's recurrences", "src/krylov/cg.h", '"precond/precond.h"', "kernel", "precond"),
    ("host code in a header of the recurrences", "src/krylov/scalars.h", '"precond/precond.h"', "kernel", "precond"),
    ("a method's recurrences in a general kernel", "cuda/dot.cu", '"krylov/cg.h"', "cpu and cuda", "kernel"),
    ("a method's recurrences in another method's kernel", "cuda/cgs_loop.cu", '"krylov/cg.h"', "cpu and cuda", "kernel"),
    ("a method's recurrences in recurrences.cuh", "cuda/recurrences.cuh", '"krylov/cg.h"', "cpu and cuda", "kernel"),
    ("all the recurrences in the solver", "src/solver/solve.c", '"krylov/recurrences.h"', "solver", "kernel"),
    ("a host header of krylov in a method's kernel", "cuda/cg_loop.cu", '"krylov/method.h"', "cpu and cuda", "krylov"),
]


def check(root):
    done = subprocess.run([sys.executable, f"{SOURCE}/scripts/check_layers.py", root], capture_output=True, text=True, check=False)
    return done.returncode, done.stdout.splitlines()


def check_tree(files):
    for path, includes in files.items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write(path, "".join(f"#include {include}\n" for include in includes))
    return check(".")


def is_caught(path, include, layer, header_layer):
    includes = [*VALID.get(path, []), include]
    code, lines = check_tree({**VALID, path: includes})
    wanted = f"{path}:{len(includes)}: {layer} includes {include[1:-1]} ({header_layer}): "
    assert code == 1 and any(line.startswith(wanted) for line in lines), lines


@test
def a_valid_tree_passes():
    code, lines = check_tree(VALID)
    assert (code, lines) == (0, []), lines


for title, *violation in VIOLATIONS:
    add_test(f"catches {title}", is_caught, *violation)


@test
def files_of_no_layer_are_caught():
    strays = ["src/extra/stray.cu", "src/runtime/stray.h", "src/stray.c"]
    code, lines = check_tree({**VALID, **{path: [] for path in strays}})
    assert (code, lines) == (1, [f"{path}:1: belongs to no layer" for path in strays]), lines


@test
def a_folder_without_sources_is_refused():
    assert check(".") == (2, [])


@test
def the_real_tree_passes():
    code, lines = check(SOURCE)
    assert code == 0, "\n".join(lines)


main()
