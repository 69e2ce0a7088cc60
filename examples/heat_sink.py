#!/usr/bin/env python3
"""Exports the tutorial's problem: steady heat flow from a chip, through a thermal pad, into a finned heat sink.

usage: heat_sink.py [CELLS_PER_MM]      writes sink.mtx and power.mtx; the default is 1

The method is finite volumes on cubes. An unknown is a cell's temperature above the air's, in kelvin.
"""

from __future__ import annotations

import sys
from itertools import product
from pathlib import Path

SILICON, PAD, ALUMINIUM = 150.0, 5.0, 200.0  # conductivities, W/(m K)
CONVECTION = 50.0  # from each face in the air, W/(m² K)
POWER = 65.0  # W
WIDTH, HEIGHT = 60, 38  # mm


def conductivity(x: int, y: int, z: int) -> float:
    """Of the cubic millimetre at this place; 0 for air."""
    if z < 2:
        return (SILICON, PAD)[z] if 20 <= x < 40 and 20 <= y < 40 else 0
    return ALUMINIUM if z < 8 or x % 6 in (2, 3) else 0


def export(cells_per_mm: int) -> None:
    size, across = 1e-3 / cells_per_mm, range(WIDTH * cells_per_mm)
    solid = {(x, y, z): k for z, y, x in product(range(HEIGHT * cells_per_mm), across, across)
             if (k := conductivity(x // cells_per_mm, y // cells_per_mm, z // cells_per_mm))}
    rows = {cell: row for row, cell in enumerate(solid, 1)}
    entries = []
    for (x, y, z), own in solid.items():
        row, diagonal = rows[x, y, z], 0.0
        for other in (x, y, z - 1), (x, y - 1, z), (x - 1, y, z), (x + 1, y, z), (x, y + 1, z), (x, y, z + 1):
            beyond = size / (2 * solid[other]) if other in solid else 1 / CONVECTION
            conductance = size**2 / (size / (2 * own) + beyond)
            diagonal += conductance
            if rows.get(other, row) < row:
                entries.append(f"{row} {rows[other]} {-conductance!r}\n")
        entries.append(f"{row} {row} {diagonal!r}\n")
    share = POWER / sum(k == SILICON for k in solid.values())
    Path("sink.mtx").write_text(f"%%MatrixMarket matrix coordinate real symmetric\n{len(rows)} {len(rows)} {len(entries)}\n"
                                + "".join(entries), encoding="ascii")
    Path("power.mtx").write_text(f"%%MatrixMarket matrix array real general\n{len(rows)} 1\n"
                                 + "".join(f"{share if k == SILICON else 0}\n" for k in solid.values()), encoding="ascii")


if __name__ == "__main__":
    export(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
