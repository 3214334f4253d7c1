"""Turn the facts that constrain an op's shapes and values into the rows of constraints.h."""

import re

from op_table import Argument, Op

INTERVAL = r"-?\d+|-?\d+\.\.(-?\d+)?|\.\.-?\d+"
VARIABLE = r"[a-zA-Z]\w*"
SIZE = rf"(_|{VARIABLE}|{INTERVAL})"

# What may follow `NAME=` in each kind of fact.
PATTERNS = {
    "ranks": rf"{VARIABLE}|{INTERVAL}",
    "shapes": rf"{VARIABLE}|\[(\.\.\.,)?{SIZE}(,{SIZE})*\]",
    "length": rf"{VARIABLE}|{INTERVAL}",
    "range": INTERVAL,
    "axes": VARIABLE,
}


def read_constraints(op: Op, kind: str) -> list[tuple[str, str]]:
    """The name and the pattern of each `NAME=PATTERN` in the facts of this kind."""
    values = [arg.name for arg in op.operands + op.results]
    if kind == "shapes" and op.fact(kind) == ["same"]:
        return [(name, "S") for name in values]
    names = values + [attr.name for attr in op.attributes]
    pairs = [word.partition("=")[::2] for word in op.fact(kind)]
    for name, pattern in pairs:
        if name not in names or not re.fullmatch(PATTERNS[kind], pattern):
            raise SystemExit(f"{op.name}: cannot read '{kind} {name}={pattern}'")
    return pairs


def rank_limits(op: Op, arg: Argument) -> str:
    """The least and the greatest rank that the facts `ranks` and `shapes` allow."""
    interval = "0.."
    for name, pattern in read_constraints(op, "shapes"):
        if name == arg.name and pattern.startswith("["):
            commas = pattern.count(",")
            interval = f"{commas}.." if pattern.startswith("[...") else str(commas + 1)
    for name, pattern in read_constraints(op, "ranks"):
        if name == arg.name and not pattern[0].isalpha():
            interval = pattern
    low, dots, high = interval.partition("..")
    return f"{low or 0}, {high or ('kMaxRank' if dots else low)}"


def constraints_of(op: Op) -> list[tuple[str, str, str]]:
    found = [(kind, *pair) for kind in PATTERNS for pair in read_constraints(op, kind)]
    # Bounds on a rank are part of the argument's row.
    found = [row for row in found if row[0] != "ranks" or row[2][0].isalpha()]
    for extent in op.fact("rule"):
        if extent not in ("operands", "results"):
            raise SystemExit(f"{op.name}: cannot read 'rule {extent}'")
        found.append(("rule", "", extent))
    return found


def constraint_rows(ops: list[Op], array: str) -> str:
    rows = [
        f'{{{array} + {index}, Constraint::Kind::{kind.title()}, "{name}", "{pattern}"}}'
        for index, op in enumerate(ops)
        for kind, name, pattern in constraints_of(op)
    ]
    return f"constexpr Constraint {array}Constraints[] = {{\n" + ",\n".join(rows) + "};\n"
