"""Random graphs of the ops that rewrites match, compared with TensorFlow by value.

Each step is a pattern with random parameters, so most are near misses. Sizes are small and often
equal, which makes wrong axes fit. Set SKERRY_RANDOM_GRAPHS to try more than the default.
"""

import math
import os
import random

import numpy as np
import pytest
import tensorflow as tf
from harness import BATCH, check, floats

nn = tf.nn


class Builder:
    """Grows a graph from `x`, whose first axis alone may be open."""

    def __init__(self, seed, x):
        self.rng, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.values, self.extra_outputs = [x], []

    def pick(self, *choices):
        return self.rng.choice(choices)

    def weights(self, *shape):
        return self.numbers.uniform(-1, 1, shape).astype("float32")

    def maybe_shared(self, y):
        """Now and then, gives a value inside a pattern a second user."""
        if self.rng.random() < 0.08:
            self.extra_outputs.append(y)
        return y

    def constant(self, x):
        """Broadcasts with `x`: a special number, or varying along any axes, or widening it."""
        if self.rng.random() < 0.3:
            return self.pick(0.0, 1.0, -1.0, 0.5, 3.0, 6.0)
        sizes = [self.pick(size or 1, 1) for size in x.shape]
        if self.rng.random() < 0.5:
            sizes = [1] * (len(sizes) - 1) + [x.shape[-1] or 1]
        if x.shape[-1] == 1 and self.rng.random() < 0.2:
            sizes[-1] = 2
        return self.weights(*sizes[self.rng.randrange(len(sizes)) :])

    def either_way(self, op, x, y):
        return op(x, y) if self.rng.random() < 0.7 else op(y, x)

    def arithmetic(self, x):
        op = self.pick(tf.add, tf.add, tf.multiply, tf.multiply, tf.subtract)
        return self.either_way(op, x, self.constant(x))

    def divide(self, x):
        return x / (np.abs(self.constant(x)) + self.pick(0.5, 1))

    def combine(self, x):
        other = self.rng.choice([y for y in self.values if y.shape.as_list() == x.shape.as_list()])
        op = self.pick(tf.add, tf.add, tf.subtract, tf.multiply, tf.maximum)
        return self.either_way(op, x, self.pick(other, -other))

    def concatenate(self, x):
        return tf.concat([x, self.activation(x)], self.rng.randrange(1, x.shape.rank))

    def activation(self, x):
        return self.pick(nn.relu, nn.relu, nn.relu6, tf.tanh, tf.sigmoid, tf.negative, nn.elu)(x)

    def clamp(self, x):
        for _ in range(self.pick(1, 2, 3)):
            op, bound = self.pick(tf.maximum, tf.minimum), self.pick(0.0, 0.0, 1.0, -1.0, 6.0, 0.5)
            x = self.maybe_shared(self.either_way(op, x, bound))
        return x

    def slope(self, x):
        if self.rng.random() < 0.5:
            return self.either_way(tf.maximum, x, x * self.pick(0.2, 1.5, -0.2, self.constant(x)))
        below = self.maybe_shared(nn.relu(self.pick(-x, -x, x))) * self.constant(x)
        return self.either_way(self.pick(tf.add, tf.subtract), nn.relu(x), below)

    def gate(self, x):
        gate = self.pick(
            lambda: nn.relu6(x + self.pick(3.0, 3.0, 2.0)),
            lambda: self.pick(1.0, 1.0, 2.0) + tf.math.erf(x * self.pick(0.5**0.5, 1.0, -1.0)),
            lambda: 1 + tf.tanh(0.7978845608 * (x + self.pick(0.044715, 0.05) * x * x * x)),
        )()
        return self.either_way(tf.multiply, x, self.maybe_shared(gate)) * self.pick(0.5, 1 / 6)

    def normalize(self, x):
        mean, variance = nn.moments(x, [self.rng.randrange(x.shape.rank)], keepdims=True)
        scale = tf.math.rsqrt(variance + 0.5) * self.constant(x)
        offset, product = self.constant(x), mean * self.pick(scale, scale, variance)
        shift = self.pick(offset - product, -mean * scale + offset, product - offset)
        return self.either_way(tf.add, self.maybe_shared(x * scale), shift)

    def dense(self, x):
        if x.shape[-1] is None:
            return x
        return tf.tensordot(x, self.weights(x.shape[-1], self.pick(1, 2, 4)), 1)

    def scores(self, x):
        if x.shape.rank < 3:
            return x
        left = self.maybe_shared(self.dense(x))
        right = self.pick(left, tf.ones_like(left) * x[..., :1])
        return tf.matmul(left, right, transpose_b=True) * self.pick(0.25, -0.5)

    def window(self, x):
        if x.shape.rank not in (3, 4) or None in x.shape[1:]:
            return x
        side, stride, depth = self.pick(1, 2, 3), self.pick(1, 1, 2), x.shape[-1]
        if self.rng.random() < 0.5:
            x = self.maybe_shared(self.pad(x, range(1, x.shape.rank - 1)))
        padding = self.pick("SAME", "VALID") if min(x.shape[1:-1]) >= side else "SAME"
        sides = [side] * (x.shape.rank - 2)
        kind = self.pick("conv", "conv", "depthwise", "pool")
        if kind == "pool":
            return self.pick(nn.max_pool, nn.avg_pool)(x, side, stride, padding)
        if kind == "depthwise" and x.shape.rank == 4:
            filters = self.weights(*sides, depth, self.pick(1, 2))
            return nn.depthwise_conv2d(x, filters, [1, stride, stride, 1], padding)
        return nn.convolution(
            x, self.weights(*sides, depth, self.pick(1, 2, 4)) / 2, stride, padding
        )

    def pad(self, x, axes=None):
        amounts = self.pick([1, 1], [0, 1], [1, 0], [0, 0])
        axes = axes or [self.rng.randrange(x.shape[0] is None, x.shape.rank)]
        paddings = [amounts if axis in axes else [0, 0] for axis in range(x.shape.rank)]
        return tf.pad(x, paddings, constant_values=self.pick(0, 0, 0, 1))

    def reshape(self, x):
        count, sizes = math.prod(x.shape[1:]), []
        for _ in range(self.rng.randrange(3)):
            sizes.append(self.rng.choice([n for n in range(1, count + 1) if count % n == 0]))
            count //= sizes[-1]
        return tf.reshape(x, [self.pick(-1, tf.shape(x)[0]), *sizes, count])

    def unit_axis(self, x):
        units = [axis for axis in range(1, x.shape.rank) if x.shape[axis] == 1]
        if units and x.shape.rank > 2:
            return tf.squeeze(x, self.rng.choice(units))
        return tf.expand_dims(x, self.rng.randint(1, x.shape.rank)) if x.shape.rank < 5 else x

    def transpose(self, x):
        first = int(x.shape[0] is None)
        rest = self.rng.sample(range(first, x.shape.rank), x.shape.rank - first)
        return tf.transpose(x, [*range(first), *rest])

    def reduce(self, x):
        reduce = self.pick(tf.reduce_mean, tf.reduce_sum, tf.reduce_max)
        axis, keeps = self.rng.randrange(1, x.shape.rank), self.pick(False, False, True)
        y = self.maybe_shared(reduce(x, axis, keeps))
        return y if keeps else tf.expand_dims(y, self.rng.randint(1, y.shape.rank))

    def grow(self):
        steps = """arithmetic arithmetic arithmetic divide combine activation activation clamp slope
            gate normalize dense dense scores window window window pad reshape unit_axis transpose
            transpose transpose concatenate reduce""".split()
        for _ in range(self.rng.randint(3, 10)):
            x = self.values[-1]
            # A tanh keeps the values in the range where rounding stays small.
            x = tf.tanh(x) if len(self.values) % 5 == 0 else x
            self.values.append(x)
            self.values.append(self.maybe_shared(getattr(self, self.rng.choice(steps))(x)))
        return [y + 1 if y is self.values[0] else y for y in (self.values[-1], *self.extra_outputs)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SKERRY_RANDOM_GRAPHS", "300"))))
def test_random_graph(seed):
    rng = random.Random(seed)
    shape = rng.choice([BATCH, 1, 4]), *rng.choices([1, 2, 4, 4], k=rng.choice([1, 2, 3, 3]))
    # An output near zero may be a difference of values near one, and has their rounding errors.
    x = floats(*shape, low=-4, high=4)
    check(lambda x: Builder(seed, x).grow(), x, tolerance=2e-4, least_scale=0.05)
