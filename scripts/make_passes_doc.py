"""Prints docs/passes.md, from what the built tf-opt says of its passes."""

import re
import subprocess
from pathlib import Path

TF_OPT = Path(__file__).parents[1] / "build/bin/tf-opt"
HEAD = """# Passes

`scripts/make_passes_doc.py` generates this page. `tf-opt`, `litert-opt` and `tf-tfrt-opt` each run
any of these by its flag, as well as MLIR's own, such as `--canonicalize`. `--help` describes the
options. [Compatibility](compatibility.md) says where a pass differs from TensorFlow's."""


def ask(*arguments: str) -> str:
    return subprocess.check_output([TF_OPT, *arguments], text=True)


def read_help() -> tuple[dict[str, str], list[str]]:
    """The row of each pass and pipeline by its flag, and the flags of the pipelines."""
    text = ask("--help")
    entry = re.compile(r"^ {6}--(\S+) +- +(.*)\n((?: {8}.*\n)*)", re.M)
    rows = {}
    for flag, summary, options in entry.findall(text):
        names = ", ".join(f"`{name}`" for name in re.findall(r"^ +--([\w-]+)", options, re.M))
        rows[flag] = f"| `--{flag}` | {summary} | {names} |"
    return rows, [match[0] for match in entry.findall(text.partition("Pass Pipelines:")[2])]


def print_section(title: str, rows: list[str]) -> None:
    print(f"\n## {title}\n\n| Flag | Job | Options |\n| --- | --- | --- |", *sorted(rows), sep="\n")


def main() -> None:
    rows, pipelines = read_help()
    print(HEAD)
    print_section("Pipelines", [rows[flag] for flag in pipelines])
    for title in ask("--describe-passes").splitlines():
        flags = re.findall(r"^  --([\w-]*\w)", ask("--describe-passes", title), re.M)
        print_section(title, [rows[flag] for flag in flags])


if __name__ == "__main__":
    main()
