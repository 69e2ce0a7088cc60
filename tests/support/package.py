"""For tests of the Python package: an installed one if there is one, else the one in the build directory."""
import glob
import importlib.util
import os
import re
import sys
from contextlib import contextmanager

from support.harness import SOURCE, STARCG, read

sys.path.append(os.path.join(os.path.dirname(STARCG), "python"))


def need(*modules):
    """Skips the whole script unless the package's dependencies and these are there."""
    missing = [name for name in ("numpy", "scipy", "cffi", *modules) if importlib.util.find_spec(name) is None]
    if missing:
        print(f"1..0 # SKIP this Python has no {', '.join(missing)}")
        sys.exit(0)


@contextmanager
def raises(kind, *words):
    try:
        yield
    except kind as error:
        assert all(word in str(error) for word in words), f"not {words}: {error}"
    else:
        raise AssertionError(f"no {kind.__name__} with {words}")


def run_manual(with_torch):
    """Runs the examples of each page, in order and in one namespace, and returns how many there were."""
    count = 0
    for page in [f"{SOURCE}/README.md", *sorted(glob.glob(f"{SOURCE}/docs/*.md"))]:
        examples = re.findall(r"```python\n(.*?)```", read(page).decode(), re.DOTALL)
        chosen = [example for example in examples if ("import torch" in example) == with_torch]
        exec("\n".join(chosen), {})  # noqa: S102
        count += len(chosen)
    return count
