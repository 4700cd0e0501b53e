"""Run `fpverify bound` and `fpverify search` on FPBench's functions, as a Markdown table.

    python3 benchmarks/fpbench.py FILE.fpcore... [--binary FPVERIFY]

Each function is written as C, in its own precision. Its ranges are the constant limits in its
precondition. One that has a loop, a cast or an input with no such limits is listed as left out.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from accuracy import timed_json

Expression = str | list[Any]

TOKEN = re.compile(r';[^\n]*|("(?:\\.|[^"\\])*"|[][()]|[^][()\s]+)')
TYPES = {"binary32": ("float", "f"), "binary64": ("double", "")}
CONSTANTS = {"PI": "M_PI", "E": "M_E", "TRUE": "1", "FALSE": "0"}
INFIX = {"+": "+", "-": "-", "*": "*", "/": "/", "and": "&&", "or": "||"}
COMPARISONS = {"<", "<=", ">", ">=", "=="}
LIBRARY = re.compile(
    r"a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|sqrt|cbrt|pow|hypot|f(abs|ma|min|max)"
)


class LeftOut(Exception):
    """The function has something that is not translated."""


def parse(tokens: Iterator[str]) -> list[Expression]:
    """The expressions up to the next closing bracket."""
    items: list[Expression] = []
    for token in tokens:
        if token in (")", "]"):
            break
        items.append(parse(tokens) if token in ("(", "[") else token)
    return items


def number(expression: Expression) -> float | None:
    match expression:
        case ["-", operand] if (value := number(operand)) is not None:
            return -value
        case str() if re.fullmatch(
            r"[-+]?[\d.]+(e[-+]?\d+|/\d+)?", expression, re.IGNORECASE
        ):
            return float(Fraction(expression))
    return None


def limits(condition: Expression) -> Iterator[tuple[Expression, Expression]]:
    """Each pair of which the condition says that the first is at most the second."""
    match condition:
        case ["and", *parts]:
            for part in parts:
                yield from limits(part)
        case ["<" | "<=", *chain]:
            yield from pairwise(chain)
        case [">" | ">=", *chain]:
            yield from pairwise(reversed(chain))


def range_of(name: str, condition: Expression) -> str:
    pairs = list(limits(condition))
    lows = [x for a, b in pairs if b == name and (x := number(a)) is not None]
    highs = [x for a, b in pairs if a == name and (x := number(b)) is not None]
    if not lows or not highs:
        raise LeftOut(f"`{name}` has no range")
    return f"{max(lows)!r}..{min(highs)!r}"


def as_c(parameters: dict[str, str], body: Expression, precision: str) -> str:
    """A function `f`. `parameters` has the name in C of each input."""
    if precision not in TYPES:
        raise LeftOut(f"it is in {precision}")
    real, suffix = TYPES[precision]
    fresh = (f"v{at}" for at in count())

    def write(expression: Expression, names: dict[str, str]) -> str:
        match expression:
            case str(name) if name in names:
                return names[name]
            case str(name) if name in CONSTANTS:
                return f"({real}){CONSTANTS[name]}"
            case str() if (value := number(expression)) is not None:
                return f"({value!r}{suffix})"
            case ["let" | "let*" as kind, bindings, result]:
                inner, text = dict(names), ""
                for name, bound in bindings:
                    initial = write(bound, inner if kind == "let*" else names)
                    inner[name] = next(fresh)
                    text += f"{real} {inner[name]} = {initial}; "
                return f"({{ {text}{write(result, inner)}; }})"
            case ["while" | "while*" | "!" | "cast" as keyword, *_]:
                raise LeftOut(f"it has `{keyword}`")
            case [str(operator), *operands]:
                return applied(operator, [write(it, names) for it in operands], suffix)
        raise LeftOut(f"it has `{expression}`")

    declared = ", ".join(f"{real} {name}" for name in parameters.values())
    return f"#include <math.h>\n{real} f({declared}) {{ return {write(body, parameters)}; }}\n"


def applied(operator: str, operands: list[str], suffix: str) -> str:
    match operands:
        case [test, then, otherwise] if operator == "if":
            return f"({test} ? {then} : {otherwise})"
        case [only] if operator in ("-", "not"):
            return f"({'-' if operator == '-' else '!'}{only})"
        case _ if operator in INFIX:
            return "(" + f" {INFIX[operator]} ".join(operands) + ")"
        case _ if operator in COMPARISONS:
            tests = (f"{a} {operator} {b}" for a, b in pairwise(operands))
            return "(" + " && ".join(tests) + ")"
        case _ if LIBRARY.fullmatch(operator):
            return f"{operator}{suffix}({', '.join(operands)})"
    raise LeftOut(f"it has `{operator}`")


def row(core: list[Any], binary: str, source: Path) -> str:
    inputs, *properties, body = core[2:] if isinstance(core[1], str) else core[1:]
    known = dict(zip(properties[::2], properties[1::2], strict=True))
    name = known.get(":name", "unnamed").strip('"')
    try:
        if not all(isinstance(it, str) for it in inputs):
            raise LeftOut("an input has its own precision or size")
        parameters = {it: f"x{at}" for at, it in enumerate(inputs)}
        source.write_text(as_c(parameters, body, known.get(":precision", "binary64")))
        options = [str(source), "--function=f", "--no-report"]
        for own, in_c in parameters.items():
            options.append(f"--range={in_c}={range_of(own, known.get(':pre', []))}")
    except LeftOut as why:
        return f"| {name} | left out: {why} | | | |"
    bounds, proving = timed_json([binary, "bound", *options])
    found, searching = timed_json([binary, "search", *options])
    proved = (bounds.get("outputs") or [{}])[0].get("absolute")
    worst = (found.get("worst") or {}).get("ulps")
    return f"| {name} | {proved or 'none'} | {proving:.2f} | {json.dumps(worst)} | {searching:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--binary", default="fpverify")
    arguments = parser.parse_args()
    print("| function | proved error | CPU s | worst error found, ULPs | CPU s |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for file in arguments.files:
            tokens = filter(None, TOKEN.findall(file.read_text(encoding="utf-8-sig")))
            for core in parse(tokens):
                if not isinstance(core, list) or len(core) < 3 or core[0] != "FPCore":
                    sys.exit(f"{file}: this is no FPCore: {core}")
                print(row(core, arguments.binary, Path(folder) / "f.c"), flush=True)


if __name__ == "__main__":
    main()
