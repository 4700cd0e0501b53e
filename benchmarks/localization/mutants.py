"""Seed one fault at a time into correct programs, and measure how high each localizer ranks it.

    python3 benchmarks/localization/mutants.py benchmarks/localization/held_out [BINARY]

A mutant counts if it is UNSAFE. Its rank is the number of distinct lines that a reader of the
faults has seen on reaching the mutated one.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LOCALIZERS = ["core", "maxsat", "invariants", "rounding", "combined"]
SWAPS = {"+": "-*", "-": "+", "*": "+/", "/": "*", "+=": ["-=", "="], "*=": ["+="]}
COMPARISONS = {
    "<": ["<=", ">"],
    "<=": ["<"],
    ">": [">=", "<"],
    ">=": [">"],
    "==": ["!="],
}
OPERAND = r"[\w.]+(?:\[\w+\])?(?![\w.(\[]|->)"


@dataclass(frozen=True)
class Mutant:
    """A program with one line changed."""

    kind: str
    line: int
    text: str


def changes(
    line: str, names: list[str], rng: random.Random
) -> Iterator[tuple[str, str]]:
    """Each kind of fault that fits a line, with the line that it makes."""

    def each(pattern: str, replace: Callable[[str], str]) -> Iterator[str]:
        for found in re.finditer(pattern, line):
            yield line[: found.start()] + replace(found[0]) + line[found.end() :]

    def scaled(literal: str) -> str:
        number = float(literal[:-1]) * rng.choice([0.5, 0.9, 1.02, 1.3, 3.0])
        return f"{float(f'{number or 0.5:.4g}')}f"

    read = rf"(?<=[-+*/=<>,] )\b(?:{'|'.join(names)})\b(?![\[.]|->| =)"
    kinds = {
        "operator": each(
            r"(?<= )(?:[-+*/]|[+*]=)(?= )", lambda old: rng.choice(SWAPS[old])
        ),
        "comparison": each(
            r"(?<= )(?:[<>]=?|==)(?= )", lambda old: rng.choice(COMPARISONS[old])
        ),
        "constant": each(r"\b\d+\.\d+f", scaled),
        "off by one": each(
            r"(?<![\w.])\d+(?![\w.])", lambda old: str(int(old) + rng.choice([-1, 1]))
        ),
        "variable": each(read, lambda _: rng.choice(names)),
        "missing term": each(rf" [-+*/] {OPERAND}", lambda _: ""),
    }
    for kind, lines in kinds.items():
        yield from ((kind, new) for new in lines if new != line)


def mutants(source: str, rng: random.Random) -> Iterator[Mutant]:
    """The mutants of the functions above main, with the kinds of fault taking turns."""
    lines = source.split("\n")
    names: list[str] = []
    by_kind: dict[str, list[Mutant]] = {}
    for index, line in enumerate(lines[: lines.index("int main(void) {")]):
        if line.startswith("static"):
            names = []
        elif line.startswith(" ") and names and not re.search(r"float \w+\[", line):
            for kind, new in changes(line, names, rng):
                text = "\n".join([*lines[:index], new, *lines[index + 1 :]])
                by_kind.setdefault(kind, []).append(Mutant(kind, index + 1, text))
        names += re.findall(r"float (\w+)\b(?![(\[])", line)
    groups = [rng.sample(group, len(group)) for group in by_kind.values()]
    rng.shuffle(groups)
    for turn in range(max(map(len, groups))):
        yield from (group[turn] for group in groups if turn < len(group))


def run(binary: Path, file: Path, *options: str) -> dict[str, Any]:
    """The result of verifying a file."""
    command = [str(binary), file.name, "--json", "--jobs", "1", *options]
    command += ["--property", "reach", "--property", "undefined", "--no-report"]
    command += ["--trust", "inputs.h"]
    done = subprocess.run(command, cwd=file.parent, capture_output=True, check=False)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def rank(faults: list[dict[str, Any]], line: int) -> int | None:
    """How many lines have been named once the given one has."""
    seen: set[int] = set()
    for fault in faults:
        seen |= {place["line"] for place in fault["locations"]}
        if line in seen:
            return len(seen)
    return None


def main() -> None:
    """Print a line for each mutant, then the rates."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "binary", type=Path, nargs="?", default="target/release/fpverify"
    )
    parser.add_argument("--mutants", type=int, default=5, help="for each program")
    parser.add_argument("--localizer", action="append", choices=LOCALIZERS)
    parser.add_argument("--localize-time", default="10")
    given = parser.parse_args()
    binary, localizers = given.binary.absolute(), given.localizer or LOCALIZERS
    ranks: dict[str, list[int | None]] = {name: [] for name in localizers}
    times: dict[str, list[float]] = {name: [] for name in localizers}
    repaired = dict.fromkeys(localizers, 0)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(given.folder.parent / "inputs.h", scratch)
        (Path(scratch) / "mutants").mkdir()
        for program in sorted(given.folder.glob("*.c")):
            if run(binary, program, "--verdict-only").get("verdict") != "safe":
                raise SystemExit(f"{program} is not proved safe")
            file, left = Path(scratch) / "mutants" / program.name, given.mutants
            for mutant in mutants(program.read_text(), random.Random(program.stem)):
                file.write_text(mutant.text)
                verdict = run(binary, file, "--verdict-only", "--timeout", "2")
                if verdict.get("verdict") != "unsafe":
                    continue
                for name in localizers:
                    started = time.monotonic()
                    options = [
                        "--localizer",
                        name,
                        "--localize-time",
                        given.localize_time,
                    ]
                    faults = run(binary, file, *options).get("faults", [])
                    times[name].append(time.monotonic() - started)
                    ranks[name].append(rank(faults, mutant.line))
                    repaired[name] += any(
                        fault.get("repair", {}).get("verified") for fault in faults
                    )
                places = " ".join(f"{ranks[name][-1] or '-':>2}" for name in localizers)
                changed = mutant.text.split("\n")[mutant.line - 1].strip()
                print(
                    f"{places}  {program.stem}:{mutant.line} {mutant.kind}: {changed}",
                    flush=True,
                )
                left -= 1
                if not left:
                    break
    for name, found in ranks.items():
        tops = (sum(0 < (place or 0) <= n for place in found) for n in (1, 3, 5))
        rates = " ".join(f"top{n}={count}" for n, count in zip((1, 3, 5), tops))
        print(
            f"{name:10} mutants={len(found)} {rates} repaired={repaired[name]} "
            f"median_s={statistics.median(times[name]):.2f}"
        )


if __name__ == "__main__":
    main()
