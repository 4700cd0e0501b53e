"""Compare `fpverify search` with FPEPD's results, as a Markdown table.

    python3 benchmarks/accuracy.py FOLDER [BINARY]

FOLDER holds C files that define `f`, and a `tasks.tsv` with the columns `input`, `ranges`,
`fpepd_ulps`, `fpepd_cpu_s` and `published_relative`.
"""

import csv
import json
import resource
import subprocess
import sys
from pathlib import Path
from typing import Any


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed_json(command: list[str]) -> tuple[dict[str, Any], float]:
    """What a command of fpverify gives with `--json`, and the CPU seconds that it took."""
    before = cpu_of_children()
    output = subprocess.run(
        [*command, "--json"], stdout=subprocess.PIPE, check=False
    ).stdout
    result = json.loads(output)
    if "error" in result:
        sys.exit(result["error"]["message"])
    return result, cpu_of_children() - before


def worst(
    binary: str, source: Path, ranges: list[str], metric: str
) -> tuple[float, float]:
    """The worst error in a metric, and the CPU seconds that it took to find."""
    command = [binary, "search", str(source), "--function=f", f"--metric={metric}"]
    result, seconds = timed_json(command + [f"--range={text}" for text in ranges])
    return float(result["worst"][metric]), seconds


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    binary = sys.argv[2] if len(sys.argv) > 2 else "target/release/fpverify"
    print("| function | ULPs | FPEPD | CPU s | FPEPD | relative | published |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for task in csv.DictReader(
        (folder / "tasks.tsv").read_text().splitlines(), delimiter="\t"
    ):
        source, ranges = folder / task["input"], task["ranges"].split()
        ulps, seconds = worst(binary, source, ranges, "ulps")
        relative, _ = worst(binary, source, ranges, "relative")
        published = float(task["published_relative"])
        mark = " †" if float(f"{relative:.2e}") < published else ""
        print(
            f"| {source.stem} | {ulps:.4g} | {float(task['fpepd_ulps']):.4g} | {seconds:.2f} "
            f"| {task['fpepd_cpu_s']} | {relative:.3g} | {published:.3g}{mark} |"
        )


if __name__ == "__main__":
    main()
