"""Draw a cactus plot, as SVG on standard output, from tables of results.

    python3 benchmarks/cactus.py RESULTS.tsv... > docs/cactus.svg

A table has the columns tool, expected, verdict and cpu_s. Each tool of each table gets a line.
"""

import csv
import math
import sys
from html import escape
from pathlib import Path

WIDTH, HEIGHT, LEFT, TOP, BOTTOM, RIGHT = 720, 380, 64, 16, 44, 16
FASTEST, SLOWEST = 0.001, 20.0
COLOURS = ["#0b62d6", "#c2410c", "#15803d", "#7e22ce"]


def solved_times(paths: list[str]) -> dict[str, list[float]]:
    """For each tool, the times of its right answers in rising order. The first table to name a tool counts."""
    curves: dict[str, list[float]] = {}
    for path in paths:
        rows = list(csv.DictReader(Path(path).read_text().splitlines(), delimiter="\t"))
        for tool in dict.fromkeys(row["tool"] for row in rows):
            right = (
                row
                for row in rows
                if row["tool"] == tool and row["verdict"] == row["expected"]
            )
            curves.setdefault(tool, sorted(float(row["cpu_s"]) for row in right))
    return curves


def plot(curves: dict[str, list[float]]) -> str:
    most = 50 * math.ceil(max(map(len, curves.values())) / 50)

    def x(count: int) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * count / most

    def y(seconds: float) -> float:
        share = math.log(max(seconds, FASTEST) / FASTEST) / math.log(SLOWEST / FASTEST)
        return HEIGHT - BOTTOM - (HEIGHT - BOTTOM - TOP) * share

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for seconds, label in [
        (0.001, "1 ms"),
        (0.01, "10 ms"),
        (0.1, "100 ms"),
        (1, "1 s"),
        (10, "10 s"),
    ]:
        parts.append(
            f'<path d="M{LEFT} {y(seconds):.0f}H{WIDTH - RIGHT}" stroke="#ddd"/>'
        )
        parts.append(
            f'<text x="{LEFT - 8}" y="{y(seconds) + 4:.0f}" text-anchor="end">{label}</text>'
        )
    for count in range(0, most, 50):
        parts.append(
            f'<text x="{x(count):.0f}" y="{HEIGHT - BOTTOM + 18}" text-anchor="middle">{count}</text>'
        )
    caption = "tasks answered correctly within that much CPU time each"
    parts.append(
        f'<text x="{WIDTH // 2}" y="{HEIGHT - 6}" text-anchor="middle">{caption}</text>'
    )
    for row, ((tool, times), colour) in enumerate(
        zip(curves.items(), COLOURS, strict=False)
    ):
        points = " ".join(
            f"{x(count):.1f},{y(seconds):.1f}" for count, seconds in enumerate(times, 1)
        )
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        parts.append(
            f'<text x="{LEFT + 12}" y="{TOP + 30 + 18 * row}" fill="{colour}">{escape(tool)}: {len(times)}</text>'
        )
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *parts, "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(plot(solved_times(sys.argv[1:])))
