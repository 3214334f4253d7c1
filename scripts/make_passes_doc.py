"""Prints docs/passes.md, from the passes' definitions and from the built tf-opt."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
FAMILIES = {
    "prepare": "Preparing a model",
    "decompose": "The core",
    "backends/tensorflow/graph": "Graphs for TensorFlow",
    "backends/tflite/legalize": "From `tf` to `tfl`",
    "backends/tflite/optimize": "Optimization of `tfl`",
    "backends/tflite/quantize": "Quantization",
    "backends/xla": "The TPU and XLA bridge",
    "backends/tfrt": "Serving",
    "compat/islands": "Compatibility: islands",
    "compat/control_flow": "Compatibility: control flow",
    "compat/saved_model": "Compatibility: SavedModels",
    "compat/graph": "Compatibility: devices and datasets",
    "compat/collections": "Compatibility: collections",
    "compat/shapes": "Compatibility: shapes",
    "compat/canonical": "Compatibility: canonical forms",
    "compat/decompose": "Compatibility: decompositions",
    "compat/fusion": "Compatibility: fusion",
    "compat/layout": "Compatibility: layout",
    "compat/tflite": "Compatibility: TFLite",
    "compat/quantize": "Compatibility: quantization",
}
HEAD = """# Passes

`scripts/make_passes_doc.py` generates this page. `tf-opt`, `litert-opt` and `tf-tfrt-opt` each run
any of these by its flag, as well as MLIR's own, such as `--canonicalize`. `--help` describes the
options. [Compatibility](compatibility.md) says where a pass differs from TensorFlow's."""


def read_help() -> tuple[dict[str, str], list[str]]:
    """The row of each pass and pipeline by its flag, and the flags of the pipelines."""
    text = subprocess.check_output([ROOT / "build/bin/tf-opt", "--help"], text=True)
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
    source = ROOT / "src"
    definitions = {str(path.parent.relative_to(source)): path for path in source.rglob("passes.td")}
    for family in sorted(definitions, key=list(FAMILIES).index):
        flags = re.findall(
            r'^def \w+\s*:\s*\w+<\s*"([\w-]+)"', definitions[family].read_text(), re.M
        )
        print_section(FAMILIES[family], [rows[flag] for flag in flags])


if __name__ == "__main__":
    main()
