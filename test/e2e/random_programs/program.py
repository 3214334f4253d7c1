"""A random program is Python source: TensorFlow traces it, and a failure prints it."""

import re
from dataclasses import dataclass, field, replace
from textwrap import indent

import numpy as np
import tensorflow as tf

CALLS = range(3)  # a program is called this often, each time with other inputs


def draw(rng, shape, dtype, low=-3, high=4):
    """Integers from `low` up to `high`, or floats in quarters, whose products are exact."""
    if dtype == "bool":
        return np.array(rng.random(shape) < 0.5)
    if dtype == "float32":
        return np.array(rng.integers(4 * low, 4 * high - 3, shape) / 4, dtype)
    low = max(low, np.iinfo(dtype).min)
    return np.array(rng.integers(low, max(high, low + 1), shape), dtype)


def seeded(seed, *description):
    return tf.constant(draw(np.random.default_rng(seed), *description))


def execute(code, **names):
    """Run a program's source, or a part of it, and return the names that it then has."""
    names.update(tf=tf, seeded=seeded)
    exec(code, names)
    return names


def names_in(source):
    return set(re.findall(r"\b[xv]\d+\b", source))


def listed(items):
    return ", ".join(map(str, items))


@dataclass(eq=False, repr=False)
class Value:
    """A tensor of a program. It prints as its name, to be written into the source."""

    name: str
    samples: list  # its contents in each call
    noise: float = 0  # the magnitude at which it is rounded; 0 if it is exact in any order of work

    def __repr__(self):
        return self.name

    @property
    def dtype(self):
        return self.samples[0].dtype.name

    @property
    def rank(self):
        return self.samples[0].ndim

    @property
    def shape(self):
        """As in the harness, a size that differs from call to call is a tuple."""
        axes = zip(*(sample.shape for sample in self.samples), strict=True)
        return [sizes if len(set(sizes)) > 1 else sizes[0] for sizes in axes]

    @property
    def static_shape(self):
        return [size if isinstance(size, int) else None for size in self.shape]

    @property
    def magnitude(self):
        return max(np.abs(sample.astype(float)).max(initial=0) for sample in self.samples)

    def describe(self):
        return f"{self.dtype}{self.shape}"


@dataclass
class Statement:
    source: str
    results: list = field(default_factory=list)  # none if it writes a variable

    def render(self):
        if not self.results:
            return self.source
        # `jitter` marks where rounding happens. It is left out unless errors are being measured.
        marks = [f"{x} = jitter({x}, {x.noise:.3g})" for x in self.results if x.noise]
        return "\n".join([f"{self.source}  # {listed(x.describe() for x in self.results)}", *marks])


def render_function(name, parameters, statements, returned):
    """A function of those `statements` that write variables or lead to what is `returned`."""
    needed, lines = names_in(returned), [f"return {returned}"]
    for statement in reversed(statements):
        if not statement.results or needed & {x.name for x in statement.results}:
            needed |= names_in(statement.source)
            lines.insert(0, statement.render())
    return f"def {name}({listed(parameters)}):\n" + indent("\n".join(lines), "    ")


@dataclass
class Program:
    inputs: dict  # the declared shape of each
    variables: list  # the lines that create them
    statements: list
    outputs: list
    quantization: str | None = None
    has_tf1_control_flow: bool = False

    def pruned(self):
        """Without the inputs that nothing reads."""
        read = names_in(render_function("model", [], self.statements, str(self.outputs)))
        return replace(self, inputs={x: s for x, s in self.inputs.items() if x.name in read})

    def source(self, with_jitter=False):
        marks = [Statement(f"{x} = jitter({x}, {x.noise:.3g})") for x in self.inputs if x.noise]
        model = render_function("model", self.inputs, marks + self.statements, str(self.outputs))
        source = "\n".join([*self.variables, model])
        return source if with_jitter else re.sub(r"\n.* = jitter\(.*", "", source)

    def feeds(self):
        return [{x.name: x.samples[call] for x in self.inputs} for call in CALLS]

    def __str__(self):
        lines = [f"# --quantize {self.quantization}"] if self.quantization else []
        lines += ["# with TF1's control flow"] if self.has_tf1_control_flow else []
        for x, declared in self.inputs.items():
            is_short = max(sample.size for sample in x.samples) <= 8
            contents = f": {listed(sample.tolist() for sample in x.samples)}" if is_short else ""
            lines.append(f"# {x} is {x.describe()}, declared {declared}{contents}")
        return "\n".join([*lines, self.source()])
