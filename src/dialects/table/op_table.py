"""Read op tables. docs/adding-an-op.md describes their syntax."""

import re
from dataclasses import dataclass, field
from pathlib import Path

HEAD = re.compile(r"(\w+)(?:\((.*?)\) -> \((.*?)\))?(?: \{(.*)\})?((?: \w+)*)")
ARGUMENT = re.compile(r"(\w+): (?:(\w+)([*+]))?([\w|]+)(\.\.\.|\?|&)?")
ATTRIBUTE = re.compile(r"(\w+)(\[\])?(\?)?(?: in (.*?))?(?: = (.*))?")

# Kinds of attribute that many ops share, and what they stand for.
ALIASES = {
    "padding": 'string in "SAME"|"VALID"',
    "activation": 'string in "NONE"|"RELU"|"RELU_N1_TO_1"|"RELU6"|"TANH"|"SIGN_BIT" = "NONE"',
}


@dataclass
class Attribute:
    name: str
    kind: str
    is_list: bool = False
    is_optional: bool = False
    choices: list[str] = field(default_factory=list)
    default: str | None = None


@dataclass
class Argument:
    name: str
    count: str | None  # the attribute that says how many values there are
    repeat: str | None  # "*" if that may be none, else "+"
    type: str  # a type variable, "any", or element types joined by "|"
    suffix: str | None


@dataclass
class Op:
    name: str
    operands: list[Argument]
    results: list[Argument]
    attributes: list[Attribute]
    traits: set[str]
    facts: list[tuple[str, str]] = field(default_factory=list)

    def fact(self, key: str) -> list[str]:
        """The words of all facts that start with `key`."""
        return [word for name, text in self.facts if name == key for word in text.split()]

    def states(self, key: str) -> bool:
        return any(name == key for name, _ in self.facts)


def match(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    if found := pattern.fullmatch(text):
        return found.groups()
    raise ValueError(f"cannot read '{text}'")


def parse_arguments(text: str) -> list[Argument]:
    return [Argument(*match(ARGUMENT, item)) for item in text.split(", ") if item]


def parse_attribute(text: str) -> Attribute:
    name, _, rest = text.partition(": ")
    kind, brackets, question_mark, choices, default = match(ATTRIBUTE, ALIASES.get(rest, rest))
    allowed = choices.split("|") if choices else []
    return Attribute(name, kind, bool(brackets), bool(question_mark), allowed, default)


def read_entry(ops: dict[str, Op], head: str, facts: list[str]) -> None:
    """Add an op or, if `head` has no signature, add to an op that an earlier file defined."""
    name, operands, results, attributes, traits = match(HEAD, head)
    if operands is not None:
        ops[name] = Op(name, parse_arguments(operands), parse_arguments(results), [], set())
    op = ops[name]
    added = [parse_attribute(item) for item in (attributes or "").split("; ") if item]
    op.attributes = list({attr.name: attr for attr in op.attributes + added}.values())
    op.traits |= set(traits.split())
    op.facts += [(key, text) for key, _, text in (fact.partition(" ") for fact in facts)]


def read_entries(path: Path) -> list[tuple[str, list[str]]]:
    """The first line of each entry, and its facts."""
    text = re.sub(r"(?m)^ *#.*\n", "", path.read_text())
    text = re.sub(r"\n {4,}", " ", text)  # a deeper indent continues the line before
    entries = [entry.splitlines() for entry in re.split(r"\n+(?=\S)", text.strip())]
    return [(head.strip(), [fact.strip() for fact in facts]) for head, *facts in entries]


def read_tables(paths: list[Path]) -> list[Op]:
    ops: dict[str, Op] = {}
    for path in paths:
        for head, facts in read_entries(path):
            try:
                read_entry(ops, head, facts)
            except (ValueError, KeyError) as error:
                raise SystemExit(f"{path}: {head[:40]}: {error}") from error
    return sorted(ops.values(), key=lambda op: op.name)
