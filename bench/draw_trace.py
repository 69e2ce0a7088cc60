#!/usr/bin/env python3
"""Draws the iterations and the workers' tasks of a file from `starcg solve --trace`, for the tutorial.

usage: draw_trace.py TRACE.json MILLISECONDS > picture.svg      the second argument is the width of the time axis
"""
import json
import sys
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

LEFT, WIDTH, STEP, TOP = 80, 680, 28, 8
ITERATION, BATCH, MEMBER = "#d5d5d5", "#2b7bba", "#d9822b"
Event = dict[str, Any]


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def draw_event(event: Event, x: float, y: int, width: float) -> str:
    name = event["name"]
    colour = ITERATION if name.startswith("iteration") else MEMBER if name == "starcg_team_member" else BATCH
    box = f'<rect x="{x:.1f}" y="{y}" width="{max(width - 1, 0.5):.1f}" height="{STEP - 6}" fill="{colour}"/>'
    return box + (text(x + width / 2, y + 15, name.split()[-1]) if colour == ITERATION and width > 14 else "")


def draw(events: list[Event], milliseconds: int) -> str:
    tracks = {event["tid"]: event["args"]["name"] for event in events
              if event["name"] == "thread_name" and not event["args"]["name"].endswith(("operations", "setup"))}
    rows = {track: TOP + STEP * index for index, track in enumerate(tracks)}
    shown = [event for event in events if event["ph"] == "X" and event["tid"] in rows]
    start, scale, bottom = min(event["ts"] for event in shown), WIDTH / (1000 * milliseconds), TOP + STEP * len(rows)
    parts = [text(LEFT - 8, rows[track] + 15, name, "end") for track, name in tracks.items()]
    parts += [draw_event(event, LEFT + scale * (event["ts"] - start), rows[event["tid"]], scale * event["dur"]) for event in shown]
    parts += [text(LEFT + WIDTH * tick / 5, bottom + 12, f"{milliseconds * tick / 5:g} ms") for tick in range(6)]
    for x, colour, name in (LEFT, BATCH, "batch"), (LEFT + 80, MEMBER, "team member"):
        parts += [f'<rect x="{x}" y="{bottom + 23}" width="12" height="12" fill="{colour}"/>', text(x + 17, bottom + 33, name, "start")]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 30}" height="{bottom + 44}" font-family="sans-serif" '
            'font-size="12">\n<title>The tasks of a solve</title>\n<rect width="100%" height="100%" fill="#fff"/>\n'
            + "\n".join(parts) + "\n</svg>")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(draw(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["traceEvents"], int(sys.argv[2])))
