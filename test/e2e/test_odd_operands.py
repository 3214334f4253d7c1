"""Ops on operands that their kernels do not take: of a high rank, of 64 bits, or empty."""

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from harness import (
    BATCH,
    bools,
    call,
    cases,
    check,
    check_op,
    floats,
    ints,
    refusal,
    weights,
    write_graph,
)

bits = tf.bitwise
SOME_OR_NONE = 3, 0


def wide(*shape, dtype="int64"):
    low = np.iinfo(dtype).min
    return ints(*shape, low=low, high=low + 2.0**64, dtype=dtype)


def with_low_bits(x):
    """Numbers that were drawn as float64 end in zeros."""
    return bits.bitwise_xor(x, bits.right_shift(x, 37))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_bits_of_wide_integers(dtype):
    def combine(x, y):
        x, y = with_low_bits(x), with_low_bits(y)
        return bits.bitwise_and(x, y), bits.bitwise_or(x, y), bits.bitwise_xor(x, y), bits.invert(x)

    check(combine, wide(BATCH, 1, 2, 9, dtype=dtype), wide(3, 1, 1, dtype=dtype))


@pytest.mark.parametrize("dtype", ["int64", "uint64", "int32", "uint16", "int8"])
def test_shifts_by_every_distance(dtype):
    distances = np.arange(-2, 67).astype(dtype)[:, None]

    def shift(x):
        x = with_low_bits(x)
        return bits.left_shift(x, distances), bits.right_shift(x, distances), bits.invert(x)

    limits = np.iinfo(dtype)
    check(shift, ints(9, low=limits.min, high=limits.max, dtype=dtype))


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_cumprod_on_a_dynamic_axis(exclusive, reverse):
    def scan(x):
        return [tf.math.cumprod(y, 1, exclusive, reverse) for y in (x, tf.cast(x, "float32"))]

    check(scan, ints(6, (11, 1, 2, 8), low=-2, high=4), turns=4, tolerance=0)


def test_cumprod_stays_zero_before_huge_factors():
    check(lambda x: tf.math.cumprod(x * ([1, 0] + [1e20] * 6)), floats(8))


@cases(
    bounds=(lambda x, i: x[i:, :, 1, ::-1, : i + 1], ints(low=0, high=2)),
    index=(lambda x, i: x[..., i, None, :], ints(low=-2, high=2, dtype="int64")),
    stride=(lambda x, i: x[:, ::i], ints(low=-2, high=0)),
    new_axes=(lambda x, i: x[0][None, :, i], ints(low=-2, high=2)),
    box=(
        lambda x, i: tf.slice(x, i * [0, 1, 1, 0, 1, 1], [-1, 2, 1, 2, -1, 1]),
        ints(6, low=0, high=2),
    ),
    pad=(lambda x, p: tf.pad(x, p, constant_values=3), ints(6, 2, low=0, high=3)),
)
def test_run_time_bounds_at_rank_6(case):
    function, bounds = case
    check(function, floats((2, 3), 3, 2, 2, 2, 3), bounds, turns=3)


def test_select_of_rows_at_rank_6():
    check(tf.compat.v1.where, bools((3, 5)), *[floats((3, 5), 1, 2, 1, 3, 2)] * 2)


@cases(
    branch=lambda x, y: tf.cond(tf.size(x) > 3, lambda: y, lambda: x),
    reshape=lambda x, y: tf.reshape(y, tf.concat([y.shape[:-1], tf.shape(x)], 0)),
)
def test_a_high_rank_does_not_hide_from_xnnpack(case):
    def hide(x):
        return {"y": tf.tanh(case(x, tf.constant(weights(2, 1, 2, 2, 1, 2, 3))), "y")}

    traced = tf.function(hide, autograph=False).get_concrete_function(tf.TensorSpec(None, name="x"))
    assert "the rank of a tensor is unknown" in refusal(*write_graph(traced))


def test_transposed_convolution_told_only_height_and_width():
    def grow(x):
        return call("Conv2DBackpropInput", [7, 8], weights(3, 3, 2, 4), x, [1, 2, 2, 1], "SAME")

    check_op(grow, floats(BATCH, 4, 4, 4))


@cases(deep=((3, 1, 2), 1), high=((1, 4, 3), 2), even=((3, 3, 1), 1))
def test_transposed_convolution_in_3d_pads_depth_and_height_alike(case):
    sides, stride = case

    def grow(x):
        sizes = tf.concat([tf.shape(x)[:4] * [1, stride, stride, stride], [2]], 0)
        return tf.nn.conv3d_transpose(x, weights(*sides, 2, 3), sizes, stride)

    for x in floats(2, 3, 4, 2, 3), floats(BATCH, (2, 3), (4, 1), 2, 3):
        graph = check(grow, x).model.subgraphs[0]
        options = [op.builtinOptions for op in graph.operators]
        (padding,) = [each.padding for each in options if isinstance(each, schema.Conv3DOptionsT)]
        assert padding == (schema.Padding.SAME if sides[0] == sides[1] else schema.Padding.VALID)


def total(x):
    """Tells the shape too, since LiteRT's Python interface may refuse an empty output."""
    return tf.shape(x), tf.cumsum(tf.concat([tf.reshape(x, [-1]), [1]], 0))


@cases(
    roll=lambda x: tf.roll(x, 2, 0),
    reverse_sequence=lambda x: tf.reverse_sequence(x, tf.range(len_of(x)) + 1, 1, 0),
    reverse_time_major=lambda x: tf.reverse_sequence(tf.transpose(x), tf.range(len_of(x)), 0, 1),
    partition=lambda x: tf.dynamic_partition(tf.transpose(x), [0, 1, 1, 0], 2)[1],
    diagonal=lambda x: tf.linalg.diag(tf.transpose(x), k=-2),
    set_diagonal=lambda x: tf.linalg.set_diag(x[:, :3], x[:, 3]),
    left_factor=lambda x: x @ (tf.reshape(tf.range(8.0), [4, 2]) + tf.reduce_sum(x)),
    stacked_left_factor=lambda x: x[:, None] @ weights(1, 1, 4, 2)[:, [0, 0], None],
    wide_shift=lambda x: tf.cast(
        bits.right_shift(tf.cast(x[:, None, None, None] * 9, "int64"), [0, 1, 2, 40]), "float32"
    ),
    depth_to_space=lambda x: tf.nn.depth_to_space(x[None, None], 2),
    space_to_depth=lambda x: tf.nn.space_to_depth(tf.stack([tf.transpose(x)] * 2)[None], 2),
    empty_constant=lambda x: tf.tanh(x[:, :1] * tf.zeros([0]) + tf.zeros([0])),
    inferred_size=lambda x: tf.reshape(x, [len_of(x), 2, -1]),
    static_zero=lambda x: tf.reduce_prod(x[:, :0], 1),
)
def test_no_rows(case):
    for sizes in SOME_OR_NONE, SOME_OR_NONE[::-1]:
        check(lambda x: total(case(x)), floats(sizes, 4))


def len_of(x):
    return tf.shape(x)[0]
