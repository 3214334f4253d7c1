"""Tensors that turn out to be empty: in single ops, in loops and in branches."""

import numpy as np
import pytest
import tensorflow as tf
from harness import BATCH, call, cases, check, floats, ints, weights

SOME_THEN_NONE = (3, 0, 1, 4)
ANY_ROWS = tf.TensorShape([None, 2])


def rows_above(x, threshold):
    return tf.boolean_mask(x, x[:, 0] > threshold)


@cases(
    unstack=lambda x: tf.unstack(x, axis=1),
    column=lambda x: x[:, 1] - x[:, 0],
    all_but_the_first=lambda x: x[1:],
    reverse=lambda x: tf.reverse(tf.transpose(x), [0]),
    softmax=lambda x: tf.nn.softmax(tf.transpose(x)),
    log_softmax=lambda x: tf.nn.log_softmax(tf.transpose(x)),
    outer_product=lambda x: tf.matmul(x, x, transpose_b=True),
    product_with_a_vector=lambda x: tf.matmul(x, tf.reduce_sum(x, 0, True), transpose_b=True),
    inner_product=lambda x: tf.matmul(x, x, transpose_a=True),
    sum=lambda x: tf.reduce_sum(x, 0),
    total=tf.reduce_sum,
    mean=lambda x: tf.reduce_mean(x, 0),
    maximum=lambda x: tf.reduce_max(x, 0),
    minimum=tf.reduce_min,
    angle=lambda x: tf.atan2(x[:, 0], x[:, 1]),
    broadcast=lambda x: tf.broadcast_to([[1.0]], tf.shape(x)),
    positions=lambda x: tf.where(x > 0),
    counting=lambda x: tf.range(tf.shape(x)[0]),
    top_one=lambda x: tf.math.top_k(x, 1),
    pool=lambda x: tf.nn.max_pool2d(tf.reshape(x, [-1, 2, 1, 1]), [2, 1], 1, "VALID"),
)
@pytest.mark.parametrize("source", ["input", "mask"])
def test_op_on_no_rows(case, source):
    if source == "input":
        check(case, floats(SOME_THEN_NONE, 2), turns=4)
    else:
        check(lambda x: [case(rows_above(x, limit)) for limit in (0.0, 9.0)], floats(6, 2))


def test_network_on_no_crops():
    def classify(images, scores):
        crops = tf.boolean_mask(images, scores > 1.5)
        features = tf.nn.relu(tf.nn.conv2d(crops, weights(3, 3, 2, 4), 1, "VALID"))
        return tf.reduce_sum(tf.nn.max_pool2d(tf.tanh(features), 2, 2, "VALID"), 0)

    lite = check(classify, floats(3, 6, 6, 2), floats(3), turns=6)
    assert lite.ops.count("IF") == 1


@pytest.mark.parametrize("pixels", [400, 40000], ids=["short_sum", "sum_in_blocks"])
def test_overlaps_of_no_masks(pixels):
    masks = floats(SOME_THEN_NONE, pixels)
    check(lambda x: tf.matmul(x, x, transpose_b=True), masks, tolerance=1e-4)


@pytest.mark.parametrize("stride", [2, 4], ids=["same_padding", "explicit_padding"])
def test_strided_convolution_of_no_crops(stride):
    def classify(images, scores):
        crops = tf.boolean_mask(images, scores > 1.5)
        return tf.reduce_sum(tf.nn.conv2d(crops, weights(3, 2, 2, 2), [1, stride], "SAME"))

    lite = check(classify, floats(3, 8, 8, 2), floats(3), turns=6)
    assert lite.ops.count("IF") == 1


def test_network_is_spared_the_guards():
    def attend(x):
        keys = x @ weights(4, 4)
        return tf.reduce_mean(tf.nn.softmax(tf.matmul(x, keys, transpose_b=True)) @ x[:, :, 1:], 1)

    lite = check(attend, floats(BATCH, (5, 2), 4))
    assert not {"IF", "SHAPE", "PAD"} & set(lite.ops)


def collect(x, turns):
    def append(i, rows):
        return i + 1, tf.concat([rows, tf.reduce_sum(x, 0)[None] + tf.cast(i, tf.float32)], 0)

    start = 0, tf.zeros([0, 2])
    return tf.while_loop(lambda i, _: i < turns, append, start, (tf.TensorShape([]), ANY_ROWS))[1]


def consume(x):
    def take_first(rest, total):
        return rest[1:], total * 0.5 + rest[0]

    shapes = ANY_ROWS, tf.TensorShape([2])
    return tf.while_loop(lambda rest, _: tf.size(rest) > 0, take_first, (x, tf.zeros(2)), shapes)


@cases(
    map=lambda x: tf.map_fn(tf.tanh, x),
    nested_maps=lambda x: tf.map_fn(lambda row: tf.map_fn(tf.exp, row), x),
    scan=lambda x: tf.scan(tf.add, x, tf.zeros(2)),
    collect_twice=lambda x: collect(x, 2),
    collect_for_each_row=lambda x: collect(x, tf.shape(x)[0]),
    consume=consume,
    first_if_any=lambda x: tf.cond(tf.size(x) > 0, lambda: x[0], lambda: tf.zeros(2)),
    best_if_any=lambda x: tf.cond(
        tf.size(x) == 0, lambda: tf.zeros(2), lambda: x[tf.argmax(x[:, 1])]
    ),
    broadcast_if_it_fits=lambda x: tf.cond(
        tf.shape(x)[0] == 4, lambda: x + weights(4, 2), lambda: x
    ),
    case_by_size=lambda x: tf.switch_case(
        tf.shape(x)[0], [lambda: tf.zeros(2), lambda: x[0], lambda: x[1]]
    ),
)
def test_control_flow_on_no_rows(case):
    check(case, floats(SOME_THEN_NONE, 2), turns=4)
    check(lambda x: case(rows_above(x, 9.0)), floats(3, 2))


def test_loop_that_surely_runs_has_no_guard():
    def recur(x, state):
        def step(i, h):
            return i + 1, tf.tanh(x[:, i] + h @ weights(2, 2))

        return tf.while_loop(lambda i, _: i < 3, step, (0, state))[1]

    lite = check(recur, floats(BATCH, 3, 2), floats(BATCH, 2))
    assert not {"IF", "CAST"} & set(lite.ops)


def test_constant_output_of_nothing():
    lite = check(lambda x: (-x, tf.zeros([0, 2])), floats(2))
    assert lite.load().get_signature_runner()(x0=np.ones(2, "float32"))["y1"].shape == (0, 2)


def test_inferred_size_beside_an_empty_one():
    def regroup(flat, sizes):
        return tf.reshape(tf.reshape(flat, [sizes[0], 3]), [1, sizes[0], -1])

    check(regroup, floats((0,)), ints(1, low=0, high=1))


def test_reversed_sequences_of_a_network_on_no_batch():
    def backwards(x):
        return tf.reverse(tf.transpose(x @ weights(2, 2), [1, 0, 2]), [0])

    check(backwards, floats(SOME_THEN_NONE, 5, 2), turns=4)


def test_computed_size_beside_an_empty_one():
    def measure(x, width):
        return tf.shape(tf.reshape(x, [tf.shape(x)[0], width[0]]))

    check(measure, floats((0,), 4), ints(1, low=7, high=8))


def test_counts_with_weights_that_turn_out_empty():
    check(lambda x, w: call("Bincount", x, 3, w), ints(4, low=0, high=3), floats((4, 0)))
