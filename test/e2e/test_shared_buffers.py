"""LiteRT works in place, and must not overwrite a tensor through a reshape of it."""

import numpy as np
import pytest
import tensorflow as tf
from harness import (
    BATCH,
    cases,
    check,
    convert,
    draw_feeds,
    floats,
    ints,
    run_traced,
    trace,
    weights,
    write_graph,
)

W = weights(3, 4)


def detour(change, shape=(-1, 3, 4)):
    """A sum that works in place, and is reshaped and changed. A scan keeps rewrites out of it."""

    def model(x):
        total = tf.cumsum(x, -1) + x
        changed = tf.cumsum(tf.reshape(change(tf.reshape(total, shape)), tf.shape(x)), -1)
        return changed + total

    return model


@cases(
    add=lambda x: x + W,
    subtract=lambda x: W - x,
    multiply=lambda x: x * W,
    divide=lambda x: x / tf.exp(W),
    add_n=lambda x: tf.add_n([x, tf.sin(x[:, ::-1]), tf.ones_like(x)]),
    softmax=tf.nn.softmax,
    update=lambda x: tf.tensor_scatter_nd_update(x, [[0, 1]], W[:1]),
)
def test_a_reshaped_tensor_outlives_its_change(case):
    check(detour(case), floats(BATCH, 12))
    check(detour(case), floats(2, 12))


@pytest.mark.parametrize("shape", [(), (1, 1, 1, 1, 1, 1)])
def test_at_ranks_that_slice_does_not_take(shape):
    check(detour(lambda x: x * 3, shape), ints(1, low=1, dtype="int64"))


def test_in_a_quantized_model():
    def model(x):
        total = tf.tanh(x) + x
        return tf.reshape(tf.nn.softmax(tf.reshape(total, [3, 4])), [1, 12]) + total

    traced, feeds = trace(model, floats(1, 12)), draw_feeds([floats(1, 12)], 8)
    np.savez("samples.npz", x0=[feed["x0"] for feed in feeds])
    lite = convert(*write_graph(traced), "--quantize", "int8", "--calibration", "samples.npz")
    lite.assert_gives(feeds, run_traced(traced, feeds), tolerance=0.05)
    assert "SLICE" in lite.ops


@cases(
    not_in_place=detour(tf.tanh),
    not_needed_later=lambda x: tf.reshape(tf.cumsum(x, 1) + x, [2, 3, 4]) * W,
    owns_its_memory=lambda x: (tf.reshape(y := tf.cumsum(x, 1), [2, 3, 4]) * W, tf.cumsum(y)),
)
def test_nothing_is_copied_without_need(case):
    assert "SLICE" not in check(case, floats(2, 12)).ops
