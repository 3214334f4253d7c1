"""Graphs decompose into the core, and give TensorFlow's results there."""

import tensorflow as tf
from harness import (
    BATCH,
    assert_close,
    bools,
    call,
    cases,
    decompose_to_core,
    draw_feeds,
    floats,
    ints,
    run,
    run_traced,
    trace,
    weights,
    write_graph,
)

X, IMAGE = floats(BATCH, 6), floats(2, 6, 6, 3, low=0, high=1)
BOXES, SCORES = floats(20, 4, low=0, high=1), floats(20)


def block(x):
    y = tf.nn.conv2d(x, weights(3, 3, 3, 4), 1, [[0, 0], [1, 2], [2, 1], [0, 0]])
    y = tf.nn.selu(tf.nn.bias_add(y, weights(4)))
    return tf.nn.l2_loss(y), tf.einsum("bhwc,cd->bd", y, weights(4, 5))


def gradient(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.nn.softplus(tf.tanh(x[:, 1:]))
    return tape.gradient(y, x)


def running_sum(x):
    return tf.scan(tf.add, tf.transpose(x))


def unsigned_bits(x, y):
    high = call("Invert", x)
    ops = "BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift".split()
    return [call(op, high, y) for op in ops]


@cases(
    layers=(block, IMAGE),
    gradient=(gradient, X),
    loop=(running_sum, X),
    special_functions=(lambda x: tf.nn.gelu(x) + tf.math.asinh(x), X),
    movement=(lambda x: tf.linalg.band_part(tf.roll(x, 2, 1), 0, 2), X),
    scan=(lambda x: tf.math.cumprod(x, 1), X),
    image=(lambda x: tf.image.resize(tf.image.adjust_hue(x, 0.2), [9, 4], "bicubic"), IMAGE),
    complex=(lambda x: tf.math.angle(tf.math.conj(tf.signal.rfft(x + 9)[:, 1:3])), X),
    add=(lambda x: call("Add", x, call("Rint", tf.stop_gradient(x))), X),
    select_rows=(lambda c, x: call("Select", c, x, -x), bools(4), floats(4, 4, 4)),
    select_elements=(lambda x: call("Select", x > 0, x, x * x), X),
    batch_matmul=(lambda x: call("BatchMatMul", x, x, adj_y=True), floats(2, 3, 4)),
    widening_matmul=(
        lambda x: call("BatchMatMulV3", x, x, tf.int32),
        ints(2, 3, 3, low=-99, high=99, dtype="int8"),
    ),
    truncating_cast=(lambda x: call("Cast", x, tf.int32, True), X),
    half_segments=(
        lambda x: tf.math.unsorted_segment_max(x, [0, 2, 2], 4),
        floats(3, 2, dtype="float16"),
    ),
    unsigned_bits=(unsigned_bits, *[ints(40, low=0, high=70, dtype="uint64")] * 2),
    suppression_v1=(lambda b, s: call("NonMaxSuppression", b, s, 9, 0.1), BOXES, SCORES),
    suppression_v2=(lambda b, s: call("NonMaxSuppressionV2", b, s, 9, 0.1), BOXES, SCORES),
    suppression_v3=(lambda b, s: call("NonMaxSuppressionV3", b, s, 9, 0.1, 0.0), BOXES, SCORES),
    suppression_v4=(
        lambda b, s: call("NonMaxSuppressionV4", b, s, 15, 0.1, 0.0, True),
        BOXES,
        SCORES,
    ),
)
def test_a_graph_reaches_the_core(case):
    function, *inputs = case
    traced, (feed,) = trace(function, *inputs), draw_feeds(inputs, turns=1)
    (answer,) = run_traced(traced, [feed])
    assert_close(run(decompose_to_core(*write_graph(traced)), feed), answer)


def test_integers_round_to_themselves():
    """As with `tf.round`. TensorFlow's kernel for integers, which that never calls, gives zeros."""
    (feed,) = draw_feeds([ints(9)], turns=1)
    graph, *flags = write_graph(trace(lambda x: call("Round", x), ints(9)))
    assert_close(run(graph, feed, *flags), {"y0": feed["x0"]})
