#!/usr/bin/env python3
"""Draws the scores in the first table of docs/performance.md: `bench/chart.py docs/performance.md > docs/pictures/time-to-solution.svg`."""
import sys
from dataclasses import dataclass
from math import log2
from pathlib import Path
from xml.sax.saxutils import escape

LEFT, OCTAVE, STEP, TOP = 400, 74, 40, 34
SLOWEST, FASTEST = -3, 2  # the axis, in powers of two
FASTER, SLOWER = "#2b7bba", "#d9822b"


@dataclass(frozen=True)
class Row:
    title: str
    peer: str
    score: float
    least: float


def read_rows(page: str) -> list[Row]:
    table = next(block for block in page.split("\n\n") if block.startswith("| hardware"))
    _, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
    return [Row(f"{hardware}: {problems}", peer, float(score), float(least)) for hardware, problems, peer, score, least in rows]


def place(ratio: float) -> int:
    return round(LEFT + OCTAVE * (log2(ratio) - SLOWEST))


def text(x: int, y: int, words: str, anchor: str, more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{escape(words)}</text>'


def draw_row(row: Row, y: int) -> list[str]:
    start, end = sorted((place(1), place(row.score)))
    return [text(LEFT - 12, y + 13, row.title, "end"), text(LEFT - 12, y + 28, f"against {row.peer}", "end", 'fill="#666"'),
            f'<path d="M{place(row.least)} {y + 17}H{start}" stroke="#999"/>',
            f'<rect x="{start}" y="{y + 7}" width="{max(end - start, 2)}" height="20" fill="{FASTER if row.score >= 1 else SLOWER}"/>',
            f'<circle cx="{place(row.least)}" cy="{y + 17}" r="4" fill="#666"/>',
            text(end + 7, y + 22, f"{row.score:.2f}×", "start", 'font-weight="bold"')]


def draw(rows: list[Row]) -> str:
    bottom, width = TOP + STEP * len(rows), place(2**FASTEST) + 40
    parts = [text(width - 10, 18, "The peer's time to solution over starcg's. Bar: geometric mean. Dot: starcg's worst problem.", "end")]
    for power in range(SLOWEST, FASTEST + 1):
        parts += [f'<path d="M{place(2**power)} {TOP}V{bottom}" stroke="{"#222" if power == 0 else "#e4e4e4"}"/>',
                  text(place(2**power), bottom + 16, f"{2**power}×" if power >= 0 else f"1/{2**-power}", "middle")]
    parts += [text(place(1) - 10, bottom + 34, "← starcg is slower", "end"), text(place(1) + 10, bottom + 34, "faster →", "start")]
    for index, row in enumerate(rows):
        parts += draw_row(row, TOP + STEP * index)
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 44}" font-family="sans-serif" font-size="13">\n'
            '<title>Time to solution against other solvers</title>\n<rect width="100%" height="100%" fill="#fff"/>\n'
            + "\n".join(parts) + "\n</svg>")


if __name__ == "__main__":
    print(draw(read_rows(Path(sys.argv[1]).read_text(encoding="utf-8"))))
