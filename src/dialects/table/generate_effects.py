"""Turn a table of effects into a C++ row for each op that it matches.

usage: generate_effects.py OUTPUT EFFECTS TABLE...
"""

import fnmatch
import sys
from pathlib import Path

from generate import camel
from op_table import read_entries, read_tables


def statements(fact: str) -> str:
    """C++ that records `fact` in the `OpEffects` named `e`."""
    key, *words = fact.split()
    if key == "resources":
        return f"e.resources = OpEffects::{camel(words[0])};"
    if key in ("reads", "writes"):
        keys = ", ".join(f'"{name}"' for name in words[1:])
        return f'e.channel = {{"{words[0]}", {{{keys}}}, {str(key == "writes").lower()}}};'
    value = f'"{words[0]}"' if words else "true"
    return f"e.{key[0]}{camel(key)[1:]} = {value};"


def main(output: str, effects: str, *tables: str) -> None:
    names = [op.name for op in read_tables(list(map(Path, tables)))]
    lines = []
    for head, facts in read_entries(Path(effects)):
        matched = []
        for pattern in head.split():
            if not (found := fnmatch.filter(names, pattern)):
                raise SystemExit(f"{effects}: no op matches '{pattern}'")
            matched += [f'"tf.{name}"' for name in found]
        body = " ".join(map(statements, facts))
        lines.append(f"for (StringRef name : {{{', '.join(matched)}}})")
        lines.append(f"  {{ OpEffects &e = table[name]; {body} }}")
    Path(output).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
