"""The plots show the right thing, are well formed whatever their title, and stay small."""
import math
import os
import random
import re
from xml.etree import ElementTree

from support.harness import chain, main, read, refused, report, test, write, write_matrix, write_vectors


def elements(tag):
    assert not re.search(rb"href|<script|<style|url\(", read("plot.svg"))
    return ElementTree.parse("plot.svg").getroot().findall(".//{http://www.w3.org/2000/svg}" + tag)


def points(line):
    return [tuple(map(float, point.split(","))) for point in line.get("points").split()]


def cells():
    found = set()
    for path in elements("path"):
        x = y = 0
        for dx, dy, length in re.findall(r"m(-?\d+) (\d+)h(\d+)", path.get("d")):
            x, y = x + int(dx) + int(length), y + int(dy)
            found.update((y, column) for column in range(x - int(length), x))
    return found


@test
def the_curve_is_the_history_on_a_logarithmic_scale():
    report("solve", "gen:diffusion7:8", "--plot", "plot.svg", "--history", "h.csv")
    history = [math.log10(float(line.split(b",")[2])) for line in read("h.csv").splitlines()[1:]]
    heights = {text.text: float(text.get("y")) - 4 for text in elements("text") if text.get("text-anchor") == "end"}
    curve = points(elements("polyline")[0])
    assert len(curve) == len(history) and [x for x, _ in curve] == sorted(x for x, _ in curve)
    for (_, y), power in zip(curve, history):
        assert abs(y - (heights["1"] + power * (heights["1"] - heights["1e-8"]) / 8)) < 1.5


@test
def long_and_many_curves_stay_small():
    rng = random.Random(1)
    write_vectors("b.mtx", *([rng.random() for _ in range(6000)] for _ in range(9)))
    report("solve", write_matrix("a.mtx", chain(6000)), "-b", "b.mtx", "--precond", "none", "--iterations", "3000", "--plot", "plot.svg")
    assert len(elements("polyline")) == 8 and os.path.getsize("plot.svg") < 100000
    assert any("8 of 9" in text.text for text in elements("text"))


@test
def no_iterations_and_a_residual_of_zero():
    for b in (0.0, 1.0):
        report("solve", "gen:poisson5:1", "-b", write_vectors("b.mtx", [b]), "--plot", "plot.svg")
        assert all(0 < x < 1000 and 0 < y < 1000 for x, y in points(elements("polyline")[0]))


@test
def the_pattern_has_the_cells_that_hold_entries():
    rng = random.Random(2)
    for n, count in [(1, 0), (40, 100), (1000, 300), (1000, 60000)]:
        matrix = {(n - 1, n - 1): 1.0, **{(rng.randrange(n), rng.randrange(n)): 1.0 for _ in range(count)}}
        report("info", write_matrix("a.mtx", matrix), "--plot", "plot.svg")
        side = min(n, 128)
        assert cells() == {(i * side // n, j * side // n) for i, j in matrix} and os.path.getsize("plot.svg") < 150000
    report("info", write("a.mtx", "%%MatrixMarket matrix coordinate real general\n0 0 0\n"), "--plot", "plot.svg")
    assert cells() == set()


@test
def a_title_stays_text():
    for name, shown in [(b"<b>&amp;\"%s\xc3\xa9", "<b>&amp;\"%s\xe9"), (b"\x01\xff\xef\xbf\xbf", "\ufffd" * 3),
                        (b"\xc3\xa9" * 90 + b"x", "\u2026" + "\xe9" * 27 + "x")]:
        for command in ("info", "solve"):
            report(command, write_matrix(name, chain(3)), "--plot", "plot.svg")
            assert elements("text")[0].text == shown


@test
def a_bad_path_is_refused_first():
    for command in ("info", "solve"):
        refused([command, "absent.mtx", "--plot", "no/plot.svg"], "no/plot.svg")


main()
