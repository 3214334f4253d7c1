"""Turn a table of facts about groups of `tf` ops into C++ that fills an entry for each op.

usage: generate_facts.py OUTPUT FACTS TABLE...
"""

import fnmatch
import sys
from pathlib import Path

from generate import camel
from op_table import read_entries, read_tables


def statements(fact: str) -> str:
    """C++ that records `fact` in the entry named `e`."""
    key, *words = fact.split()
    if key in ("resources", "family"):
        return f"e.{key} = decltype(e.{key})::{camel(words[0])};"
    if key in ("reads", "writes"):
        keys = ", ".join(f'"{name}"' for name in words[1:])
        return f'e.channel = {{"{words[0]}", {{{keys}}}, {str(key == "writes").lower()}}};'
    value = f'"{words[0]}"' if words else "true"
    return f"e.{key[0]}{camel(key)[1:]} = {value};"


def main(output: str, source: str, *tables: str) -> None:
    names = [op.name for op in read_tables(list(map(Path, tables)))]
    lines = []
    for head, facts in read_entries(Path(source)):
        matched = []
        for pattern in head.split():
            if not (found := fnmatch.filter(names, pattern)):
                raise SystemExit(f"{source}: no op matches '{pattern}'")
            matched += [f'"tf.{name}"' for name in found]
        body = " ".join(map(statements, facts))
        lines.append(f"for (StringRef name : {{{', '.join(matched)}}})")
        lines.append(f"  {{ auto &e = table[name]; {body} }}")
    Path(output).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
