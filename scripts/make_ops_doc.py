"""Print docs/ops.md, from the lowering rules and the table of TFLite's builtins."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
sys.path.insert(0, str(SOURCE / "dialects/table"))

from op_table import Op, read_tables  # noqa: E402

BUILTINS = [
    op for op in read_tables(sorted(SOURCE.glob("dialects/tfl/ops/*.ops"))) if op.fact("builtin")
]
BUILTIN_OF_CLASS = {op.name.replace("_", "") + "op": op.fact("builtin")[0] for op in BUILTINS}

TF_NAMES = {op.name for op in read_tables([SOURCE / "dialects/tf/registry.ops"])}

WORKAROUNDS = {"high_ranks", "runtime_limits"}  # the page describes these in words

REGISTRAR = re.compile(r"void add\w+\((Lowerings|Rules|RuleSet) &|(\w+ )?RuleSet ")
REGISTRATION = re.compile(r"\.add(?:<([\w:,\s]+)>)?\((.*?)\);(?: \})?$", re.DOTALL | re.MULTILINE)
# A function or class at the left margin, up to where its statement or its braces end.
DEFINITION = re.compile(
    r"^(?:(?:struct|class) (\w+)|\w[^(\n=]*? &?(\w+)\()(?:.*\}$|(?s:.*?)^\})", re.MULTILINE
)

PAGE = """# Ops

`./dev format` generates this page from the code. An op on constants is folded where skerry can
evaluate it, and any op that is neither folded nor listed here is refused.

## Ops that whole passes lower

| Ops | Become | Limits |
| --- | --- | --- |
| PartitionedCall, StatefulPartitionedCall, and calls by name | Inlined | No recursion |
| If, Case, While, and their stateless and region forms | IF, WHILE | |
| Switch, Merge, Enter, Exit, NextIteration, LoopCond | IF, WHILE | Must form conditionals and loops, at most 16 deep |
| EmptyTensorList, {lists} | A tensor of the elements | The elements' rank must be known |
| {arrays} | Lists | |
| StackV2, StackPushV2, StackPopV2, StackCloseV2 | Lists | Not in the condition of a loop |
| VarHandleOp, VariableV2 and Variable, if nothing writes them | Constants | |
| Other variables | VAR_HANDLE, initialized under CALL_ONCE | |
| HashTableV2, InitializeTableV2, InitializeTableFromTextFileV2, LookupTableImportV2, LookupTableFindV2, LookupTableSizeV2 | HASHTABLE, or a search and GATHER | Filled once, by the init op, from constants or a vocabulary asset; string or integer keys; a scalar default |
| A function that implements TFLite_Detection_PostProcess | That custom op, which the stock runtime has | |
| Assert, CheckNumerics, EnsureShape, Print, PrintV2 | Removed | A .tflite cannot raise or log |

## Ops that rules lower

"Lowered to" lists the builtins (in capitals) and the simpler ops that an op's rules may use, apart
from elementwise ops, reshapes and slices. "Refused if" has the reasons that those rules give; another
rule may still take the op. An op is also refused where a builtin that it needs does not take its
element type or rank. Arithmetic on complex64 works on the two parts.

| Op | Rules | Lowered to | Refused if |
| --- | --- | --- | --- |
{rules}

## Builtins

These are the limits of LiteRT's kernels. Where a kernel lacks float16, bool or a narrow integer
type, the op runs in float32 or int32 between casts. Above a kernel's rank, a broadcast, transpose,
slice, pad, concatenation, split, softmax, matrix product, sum, mean, maximum or minimum runs on merged
axes. "Runtime" is the first TFLite release with the op.

| Builtin | Element types | Rank | Runtime |
| --- | --- | --- | --- |
{builtins}"""  # noqa: E501


@dataclass
class Lowering:
    files: set[Path] = field(default_factory=set)
    targets: set[str] = field(default_factory=set)
    refusals: set[str] = field(default_factory=set)


def with_callees(code: str, definitions: dict[str, str]) -> str:
    """`code`, and all the definitions that it reaches."""
    pending = dict(definitions)
    while reached := sorted(pending.keys() & set(re.findall(r"(?<![.\w])\w+", code))):
        code += "".join(pending.pop(name) for name in reached)
    return code


def rules_in(path: Path) -> Iterator[tuple[str, str]]:
    """The name of each op that the file gives `convert` a rule for, with the rule's code."""
    text = re.sub(r"//.*", "", path.read_text())
    definitions = {found[1] or found[2]: found[0] for found in DEFINITION.finditer(text)}
    for name in [name for name, code in definitions.items() if REGISTRAR.match(code)]:
        for ops, rule in REGISTRATION.findall(definitions.pop(name)):
            ops = ops or definitions.get(rule, "").partition("(")[2].partition(" ")[0]
            for op in re.findall(r"(\w+)Op", ops):
                yield op, with_callees(rule, definitions)


def all_rules() -> Iterator[tuple[Path, str, str]]:
    """The rules that `convert` runs, with those for complex numbers last."""
    paths = sorted(SOURCE.glob("decompose/*.cpp"))
    paths += sorted(SOURCE.glob("backends/tflite/legalize/*.cpp"))
    used = [path for path in paths if path.stem not in WORKAROUNDS | {"synonyms"}]
    for path in sorted(used, key=lambda path: path.stem == "complex"):
        for op, code in rules_in(path):
            yield path, op, code


def find_lowerings() -> dict[str, Lowering]:
    lowerings: dict[str, Lowering] = defaultdict(Lowering)
    for path, op, code in all_rules():
        lowering = lowerings[op]
        if path.stem == "complex" and lowering.files - {path}:
            continue
        lowering.files.add(path)
        classes = (name.lower() for name in re.findall(r"tfl::(\w+Op)\b", code))
        lowering.targets |= {BUILTIN_OF_CLASS[c] for c in classes if c in BUILTIN_OF_CLASS}
        lowering.targets |= set(re.findall(r"(?:make|become|apply)<(\w+)Op>", code))
        for literals in re.findall(r'fail\(((?:\s*"[^"]*")+)', code):
            message = re.sub(r"\{\d\}", "…", "".join(re.findall('"([^"]*)"', literals)))
            lowering.refusals |= {message} - {"…"}
    plain = {op for op, its in lowerings.items() if any(p.stem == "elementwise" for p in its.files)}
    for op, lowering in lowerings.items():
        lowering.targets = {full_name(name) for name in lowering.targets - plain - {op}}
    return {full_name(op): lowering for op, lowering in lowerings.items()}


def full_name(op: str) -> str:
    """A class drops the "Op" that some of TensorFlow's names end in."""
    return op + "Op" if op + "Op" in TF_NAMES else op


def row(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


def lowering_row(op: str, lowering: Lowering) -> str:
    links = (f"[{path.stem}](../src/{path.relative_to(SOURCE)})" for path in lowering.files)
    return row(op, listed(links), listed(lowering.targets), "; ".join(sorted(lowering.refusals)))


def builtin_row(op: Op) -> str:
    labels = {"min_rank": "from", "max_rank": "up to", "max_broadcast_rank": "broadcasts up to"}
    ranks = [f"{label} {op.fact(key)[0]}" for key, label in labels.items() if op.fact(key)]
    return row(
        op.fact("builtin")[0], ", ".join(op.fact("types")), " ".join(ranks), op.fact("version")[1]
    )


def listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names)))


def ops_named(pattern: str, file: str) -> str:
    return listed(re.findall(rf"\b({pattern})Op\b", (SOURCE / file).read_text()))


def main() -> None:
    print(
        PAGE.format(
            lists=ops_named(r"TensorList\w+", "prepare/collections/tensor_lists.cpp"),
            arrays=ops_named(r"TensorArray\w+", "prepare/collections/tensor_arrays.cpp"),
            rules="\n".join(lowering_row(*entry) for entry in sorted(find_lowerings().items())),
            builtins="\n".join(sorted(map(builtin_row, BUILTINS))),
        )
    )


if __name__ == "__main__":
    main()
