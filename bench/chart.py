#!/usr/bin/env python3
"""Draws the speed-ups in the first table of docs/performance.md: `bench/chart.py docs/performance.md > docs/speed-ups.svg`."""
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

LEFT, UNIT, STEP, TOP = 235, 105, 21, 8
TITLES = {"GPU": "H100, against cuSPARSE and cuBLAS", "CPU": "Two cores, against PETSc"}
COLOURS = {"GPU": "#2b7bba", "CPU": "#d9822b"}


@dataclass(frozen=True)
class Bar:
    problem: str
    device: str
    ratio: float


def read_bars(page: str) -> list[Bar]:
    table = next(block for block in page.split("\n\n") if block.startswith("| problem"))
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
    return [Bar(row[0], row[header.index("device")], float(row[header.index("speed-up")].rstrip("×"))) for row in rows]


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 15:.0f}" {more}>{escape(words)}</text>'


def draw(bars: list[Bar]) -> str:
    parts, y = [], TOP
    for device, title in TITLES.items():
        parts.append(text(LEFT, y, title, 'font-weight="bold"'))
        start = y = y + STEP + 2
        for bar in (bar for bar in bars if bar.device == device):
            parts += [text(LEFT - 8, y, bar.problem, 'text-anchor="end"'),
                      f'<rect x="{LEFT}" y="{y + 2}" width="{bar.ratio * UNIT:.0f}" height="{STEP - 4}" fill="{COLOURS[device]}"/>',
                      text(LEFT + max(bar.ratio, 1) * UNIT + 6, y, f"{bar.ratio:.2f}×")]
            y += STEP
        parts.append(f'<path d="M{LEFT + UNIT} {start}V{y}" stroke="#222" stroke-dasharray="3 3"/>')
        y += STEP // 2
    parts.append(text(LEFT + UNIT, y - 8, "the peer", 'text-anchor="middle"'))
    width = LEFT + round(max(bar.ratio for bar in bars) * UNIT) + 60
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y + STEP}" font-family="sans-serif" font-size="13">\n'
            '<title>Speed-up of one Jacobi-CG iteration</title>\n<rect width="100%" height="100%" fill="#fff"/>\n'
            + "\n".join(parts) + "\n</svg>")


if __name__ == "__main__":
    print(draw(read_bars(Path(sys.argv[1]).read_text(encoding="utf-8"))))
