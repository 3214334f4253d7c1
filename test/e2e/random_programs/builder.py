"""Grows a program step by step, running each statement in TensorFlow as it is added.

So the builder knows every value in every call, and keeps out whatever has no one right answer:
statements that TensorFlow rejects, results that are huge or not finite, and discontinuous ops on
values that rounding may move.
"""

import copy
import itertools
import random
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from .program import CALLS, Statement, Value, draw, execute, listed, names_in, render_function

FLOATS, BOOLS, INDICES = ("float32",), ("bool",), ("int32", "int64")
INTEGERS = (*INDICES, "int8", "uint8", "int16")
SIGNED, NUMBERS = FLOATS + INDICES, FLOATS + INTEGERS
ALL = NUMBERS + BOOLS
FREQUENCIES = {"float32": 24, "int32": 8, "int64": 5, "bool": 4, "int8": 1, "uint8": 1, "int16": 1}
MAX_RANK, MAX_ELEMENTS, MAX_MAGNITUDE = 6, 2000, 300
TENSORFLOW_ERRORS = tf.errors.OpError, ValueError


class Rejected(Exception):
    """The step does not fit its operands, and another is drawn."""


def require(condition):
    if not condition:
        raise Rejected


def size_in(size, call):
    return size if isinstance(size, int) else size[call]


def shape_in(shape, call):
    return [size_in(size, call) for size in shape]


def least(size):
    return min(size_in(size, call) for call in CALLS)


@dataclass
class Step:
    """A function from a builder and one operand, of these types and ranks, to new values."""

    function: callable
    dtypes: tuple
    ranks: range
    weight: float


STEPS = []


def step(dtypes=ALL, min_rank=0, max_rank=MAX_RANK, weight=1):
    def register(function):
        STEPS.append(Step(function, dtypes, range(min_rank, max_rank + 1), weight))
        return function

    return register


class Builder:
    def __init__(self, seed, is_quantized):
        self.rng = random.Random(seed)
        self.numbers = np.random.default_rng(self.rng.getrandbits(32))
        self.is_quantized = is_quantized  # then no float is exact
        self.dynamic_sizes = self.draw_dynamic_sizes()
        self.counter = itertools.count()
        self.inputs, self.variables, self.statements = {}, [], []
        self.scope = {}  # all values, by name
        self.pool = []  # those that steps may take as operands
        self.depth = 0

    # Choices

    def pick(self, *choices):
        return self.rng.choice(choices)

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def between(self, low, high):
        return self.rng.randint(low, high)

    def dtype(self, dtypes=ALL):
        return self.rng.choices(dtypes, [FREQUENCIES[dtype] for dtype in dtypes])[0]

    def spell(self, axis, rank):
        """The axis, counted from either end."""
        return axis - rank if self.chance(0.3) else axis

    def axis(self, rank):
        return self.spell(self.rng.randrange(rank), rank)

    def axes(self, rank):
        chosen = self.rng.sample(range(rank), self.between(min(rank, self.chance(0.9)), rank))
        return [self.spell(axis, rank) for axis in chosen]

    def draw_dynamic_sizes(self):
        if self.chance(0.3):
            return []
        smallest = self.pick(0, 1)
        return [tuple(self.rng.sample([smallest, self.pick(1, 2), n], len(CALLS))) for n in (3, 4)]

    def shape(self, rank):
        def size():
            if self.dynamic_sizes and self.chance(0.3):
                return self.pick(*self.dynamic_sizes)
            return self.pick(1, 2, 2, 3) if rank > 4 else self.pick(1, 2, 3, 4, 4, 5, 6)

        return [size() for _ in range(rank)]

    # Operands

    def value(self, samples, noise=0, prefix="v"):
        value = Value(f"{prefix}{next(self.counter)}", samples)
        if value.dtype in FLOATS and (noise or self.is_quantized or not is_short(value)):
            value.noise = max(1, noise, value.magnitude)
        self.scope[value.name] = value
        return value

    def input(self, samples, may_hide_sizes=False):
        x = self.value(samples, prefix="x")
        require(max(sample.size for sample in samples) <= MAX_ELEMENTS)
        hides = may_hide_sizes and self.dynamic_sizes
        self.inputs[x] = [None if hides and self.chance(0.1) else size for size in x.static_shape]
        return x

    def new_input(self, shape, dtype, low=-3, high=4):
        samples = [
            draw(self.numbers, shape_in(shape, c), dtype, low, size_in(high, c)) for c in CALLS
        ]
        return self.input(samples, may_hide_sizes=True)

    def constant(self, shape, dtype, low=-3, high=4):
        require(all(isinstance(size, int) for size in shape))
        return self.let(f"seeded({self.between(0, 99)}, {list(shape)}, {dtype!r}, {low}, {high})")

    def fresh(self, shape, dtype, low=-3, high=4):
        """A constant or an input. Like a size, `high` may differ from call to call."""
        if all(isinstance(size, int) for size in shape) and self.chance():
            return self.constant(shape, dtype, low, least(high))
        return self.new_input(shape, dtype, low, high)

    def operand(self, shape, dtype):
        known = [x for x in self.pool if (x.shape, x.dtype) == (list(shape), dtype)]
        return self.pick(*known) if known and self.chance(0.4) else self.fresh(shape, dtype)

    def broadcasting_shape(self, shape, may_widen=True):
        if self.chance(0.3):
            return list(shape)

        def vary(size):
            if size == 1 and may_widen and self.chance(0.3):
                return self.shape(MAX_RANK)[0]
            if isinstance(size, tuple) and self.chance(0.2):  # broadcasts only in some calls
                return tuple(self.pick(1, each) for each in size)
            return self.pick(size, size, 1)

        if may_widen and len(shape) < MAX_RANK and self.chance(0.15):
            return [2, *map(vary, shape)]
        return [vary(size) for size in shape[self.between(0, len(shape)) :]]

    def partner(self, x, dtype=None):
        """A value that broadcasts with `x`."""
        return self.operand(self.broadcasting_shape(x.shape), dtype or x.dtype)

    def argument(self, choose, dtype="int32"):
        """Sizes or bounds: a literal, or an input that holds `choose(call)` in each call."""
        if self.chance(0.7):
            literal = np.array(choose(self.pick(*CALLS))).tolist()
            return (
                f"tf.constant({literal}, {dtype!r})"
                if dtype != "int32" or literal == []
                else literal
            )
        return self.input([np.array(choose(call), dtype) for call in CALLS])

    def size(self, x, axis):
        """An expression for the size of `x` along `axis`."""
        size = x.shape[axis]
        return size if isinstance(size, int) and self.chance(0.8) else f"tf.shape({x})[{axis}]"

    # Statements

    def let(self, expression, *, rounds=False, jumps=False, count=None, functions=()):
        """Add a statement and return its result, or a list of `count` results.

        `rounds`: its floats are inexact, even where its operands are exact.
        `jumps`: it is discontinuous, so its operands must be exact.
        `functions`: the definitions that it refers to.
        """
        source = "\n".join([*functions, f"result = {expression}"])
        operands = [self.scope[name] for name in sorted(names_in(source)) if name in self.scope]
        is_inexact = any(x.noise for x in operands)
        require(not (jumps and is_inexact))
        magnitudes = [x.magnitude for x in operands if x.dtype in FLOATS]
        noise = max([1, *magnitudes]) if rounds or is_inexact else 0

        by_call = [tf.nest.flatten(result) for result in evaluate(source, operands)]
        results = [self.value(list(samples), noise) for samples in zip(*by_call, strict=True)]
        require(all(map(is_tame, results)))
        targets = f"[{listed(results)}]" if count else results[0]
        self.statements.append(
            Statement("\n".join([*functions, f"{targets} = {expression}"]), results)
        )
        return results if count else results[0]

    def grow(self, steps):
        """Apply that many random steps, and return their results."""
        first = len(self.pool)
        while steps:
            (chosen,) = self.rng.choices(STEPS, [each.weight for each in STEPS])
            fitting = [x for x in self.pool if x.dtype in chosen.dtypes and x.rank in chosen.ranks]
            if not fitting and self.pool and self.chance(0.8):
                continue
            try:
                x = self.pick(*fitting[-3:]) if fitting else self.start(chosen)
                self.pool += tf.nest.flatten(chosen.function(self, x))
                steps -= 1
            except Rejected:
                pass
        return self.pool[first:]

    def start(self, chosen):
        return self.new_input(self.shape(self.pick(*chosen.ranks)), self.dtype(chosen.dtypes))

    # Functions

    def block(self, *operands):
        """A builder for the body of a function, whose steps prefer `operands`."""
        inner = copy.copy(self)
        inner.statements, inner.pool, inner.depth = [], [*self.pool, *operands], self.depth + 1
        return inner

    def stand_in(self, samples):
        """A value that changes as the program runs, of which `samples` are only examples."""
        return self.value(samples, noise=1)

    def define(self, parameters, returned):
        """The name and the source of this block as a function."""
        name = f"f{next(self.counter)}"
        return name, render_function(name, parameters, self.statements, str(returned))


def evaluate(source, operands):
    code = compile(source, "<program>", "exec")
    for call in CALLS:
        names = {x.name: tf.constant(x.samples[call]) for x in operands}
        try:
            result = execute(code, jitter=lambda x, _: x, **names)["result"]
        except TENSORFLOW_ERRORS as error:
            raise Rejected from error
        yield tf.nest.map_structure(np.array, result)


def is_short(value):
    """Whether the floats have so few bits that sums of their products are still exact."""
    return value.magnitude <= 64 and not any(np.any(sample * 16 % 1) for sample in value.samples)


def is_tame(value):
    return all(
        sample.ndim == value.rank <= MAX_RANK
        and sample.size <= MAX_ELEMENTS
        and np.all(np.abs(sample.astype(float)) <= MAX_MAGNITUDE)
        for sample in value.samples
    )
