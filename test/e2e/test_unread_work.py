"""Rewrites that compute fewer positions, each beside a near miss that must compute them all."""

import os

import numpy as np
import pytest
import tensorflow as tf
from harness import BATCH, LENGTH, cases, check, floats, weights

nn = tf.nn
IMAGE, TOKENS = floats(BATCH, 16, 15, 64), floats(BATCH, 40, 128)


def conv(x, size=1, stride=1, padding="SAME", channels=64, dilations=1):
    kernel = weights(size, size, x.shape[-1], channels) / (8 * size)
    return nn.conv2d(x, kernel, stride, padding, dilations=dilations) + weights(channels)


def dense(x, width):
    return x @ (weights(x.shape[-1], width) / 12) + weights(width)


def block(x):
    return nn.relu(x + conv(nn.relu(conv(x, 3))))


def normalized(x, axis=-1):
    mean, variance = nn.moments(x, [axis], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-3)


def layer(x, axis=-1):
    return normalized(x + dense(tf.tanh(dense(x, 256)), 128), axis)


def positions(lite):
    """How many positions each layer computes, for a batch of one."""
    graph = lite.model.subgraphs[0]
    layers = [
        op
        for op, name in zip(graph.operators, lite.ops, strict=True)
        if name in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
    ]
    return [int(np.prod(graph.tensors[op.outputs[0]].shape[:-1])) for op in layers]


def two_readers(x, first, second):
    y = block(x)
    return first(y), second(y)


@cases(
    strided_readers=(
        lambda x: two_readers(x, lambda y: conv(y, 1, 2), lambda y: conv(y, 1, 2, "VALID", 8)),
        IMAGE,
        [64] * 4,
    ),
    readers_that_differ=(
        lambda x: two_readers(x, lambda y: y[:, ::2], lambda y: y[:, 1::2]),
        IMAGE,
        [240, 240],
    ),
    also_read_whole=(lambda x: two_readers(x, lambda y: y[:, ::2], tf.abs), IMAGE, [240, 240]),
    wide_reader=(lambda x: conv(block(x), 3, 2), IMAGE, [240, 240, 64]),
    every_third_row=(lambda x: block(x)[:, ::3], IMAGE, [90, 90]),
    odd_rows=(lambda x: conv(nn.relu(conv(x, 3)), channels=256)[:, 1::2], IMAGE, [240, 120]),
    little_to_save=(lambda x: block(x)[:, 1:], IMAGE, [240, 240]),
    strides_multiply=(lambda x: conv(x, 4, 2)[:, ::2, ::3], IMAGE, [12]),
    valid=(lambda x: conv(x, 3, padding="VALID")[:, ::2, ::2], IMAGE, [49]),
    dilated=(lambda x: conv(x, 3, dilations=2)[:, ::2, ::2], IMAGE, [240]),
    backwards=(lambda x: block(x)[:, ::-2], IMAGE, [240, 240]),
    some_channels=(lambda x: block(x)[:, ::2, :, :7], IMAGE, [240, 240]),
    first_token=(lambda x: layer(x)[:, 0], TOKENS, [1, 1]),
    last_tokens=(lambda x: nn.softmax(layer(x))[:, -3:], TOKENS, [3, 3]),
    by_position=(lambda x: (layer(x) * weights(40, 1))[:, 5:20:7], TOKENS, [3, 3]),
    mean_over_tokens=(lambda x: layer(x, axis=1)[:, 0], TOKENS, [40, 40]),
    open_length=(lambda x: layer(x)[:, -1], floats(2, LENGTH, 128), [2, 2]),
)
def test_only_what_is_read_is_computed(case):
    function, x, expected = case
    assert positions(check(function, x)) == expected


def keras_dense(x, width):
    return nn.bias_add(tf.tensordot(x, weights(x.shape[-1], width) / 12, 1), weights(width))


def keras_layer(x, axis=-1):
    return normalized(x + keras_dense(tf.tanh(keras_dense(x, 256)), 128), axis)


def has_one_token(lite):
    """Whether the last dense layer's result has a second axis of size 1."""
    graph = lite.model.subgraphs[0]
    last = graph.operators[len(lite.ops) - 1 - lite.ops[::-1].index("FULLY_CONNECTED")]
    return graph.tensors[last.outputs[0]].shapeSignature[1] == 1


@cases(
    first=(lambda x: keras_layer(x)[:, 0], True),
    last=(lambda x: keras_layer(x)[:, -1], True),
    second=(lambda x: keras_layer(x)[:, 1], False),
    maybe_none=(lambda x: keras_layer(x)[:, :1], False),
    mean_over_tokens=(lambda x: keras_layer(x, axis=1)[:, 0], False),
    beside_a_broadcast=(lambda x: (keras_layer(x) + x[:, 2:3])[:, -1], True),
)
def test_an_end_of_a_dynamic_length_is_computed_alone(case):
    function, expected = case
    lite = check(function, floats(BATCH, LENGTH, 128))
    assert has_one_token(lite) == expected
    assert "SHAPE" not in lite.ops


def flattened(x, order):
    batch, length, _ = tf.unstack(tf.shape(x))
    rows = nn.bias_add(tf.reshape(x, [-1, 128]) @ weights(128, 5), weights(5))
    return tf.reshape(rows, [*order(batch, length), 5])


@cases(restored=(lambda b, n: [b, n], True), swapped=(lambda b, n: [n, b], False))
def test_reshapes_around_a_dense_layer_cancel(case):
    order, cancel = case
    lite = check(lambda x: flattened(x, order), floats(BATCH, LENGTH, 128))
    assert (lite.ops == ["FULLY_CONNECTED"]) == cancel


def resized(x, method):
    return tf.image.resize(x, [32, 30], method)


@cases(
    average=(lambda x: nn.relu(nn.avg_pool2d(conv(x), 2, 2, "SAME")), [64]),
    average_of_activation=(lambda x: nn.avg_pool2d(nn.relu(conv(x)), 2, 2, "SAME"), [240]),
    average_of_window=(lambda x: nn.avg_pool2d(conv(x, 3), 2, 2, "SAME"), [240]),
    maximum=(lambda x: nn.max_pool2d(conv(x), 2, 2, "SAME"), [240]),
    bilinear=(lambda x: conv(resized(x, "bilinear"), channels=16), [240]),
    nearest=(lambda x: nn.relu(conv(resized(x, "nearest"))), [240]),
    activation_of_bilinear=(lambda x: nn.relu(conv(resized(x, "bilinear"))), [240]),
    shrinking=(lambda x: conv(tf.image.resize(x, [4, 4])), [16]),
)
def test_channels_are_mixed_where_the_image_is_smaller(case):
    function, expected = case
    assert positions(check(function, IMAGE)) == expected


def random_network(rng, x):
    """Layers, of which some mix positions, and then a slice or a stride."""
    steps = [
        lambda y, _: nn.relu(conv(y)),
        lambda y, _: conv(y, int(rng.integers(2, 5)), padding=str(rng.choice(["SAME", "VALID"]))),
        lambda y, _: conv(y, 1, [int(stride) for stride in rng.integers(1, 3, 2)]),
        lambda y, _: nn.depthwise_conv2d(y, weights(3, 2, 64, 1) / 3, [1] * 4, "SAME"),
        lambda y, other: y + other if y.shape[1:] == other.shape[1:] else tf.tanh(y),
        lambda y, _: y - tf.reduce_mean(y, rng.integers(1, 4), keepdims=True),
        lambda y, _: y * weights(*(size if rng.random() < 0.5 else 1 for size in y.shape[1:])),
        lambda y, _: nn.softmax(dense(y, 64)) * 8,
        lambda y, _: nn.avg_pool2d(y, 2, int(rng.integers(1, 3)), "SAME"),
    ]
    values = [x]
    for step in rng.integers(len(steps), size=5):
        values.append(steps[step](values[-1], values[rng.integers(len(values))]))
    rows, columns = (slice(int(rng.random() < 0.3), None, int(n)) for n in rng.integers(1, 4, 2))
    return conv(values[-1], channels=256)[:, rows, columns]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SKERRY_RANDOM_GRAPHS", "300")) // 10))
def test_random_network(seed):
    rng = np.random.default_rng(seed)
    check(lambda x: random_network(rng, x), floats(BATCH, 40, 33, 64), tolerance=1e-4)
