"""Each rewrite, by value, with the ops that must be left. A near miss follows each hit."""

import math

import numpy as np
import tensorflow as tf
from harness import BATCH, LENGTH, cases, check, convert, floats, weights, write_graph

nn = tf.nn
IMAGE, ROWS, X = floats(BATCH, 8, 8, 4), floats(BATCH, 4), floats(BATCH, 50, low=-6, high=6)
C = weights(4, seed=1)


def conv(x, padding="SAME", stride=1):
    return nn.conv2d(x, weights(3, 3, 4, 4), stride, padding)


def dense(x):
    return x @ weights(4, 4)


def pad(x, before, after):
    return tf.pad(x, [[0, 0], [before, after], [before, after], [0, 0]])


def check_ops(case):
    function, x, ops = case
    assert check(function, x).ops == ops.split()


@cases(
    batch_norm=(
        lambda x: nn.batch_normalization(conv(x), C, C**2, -C, C + 2, 0.1),
        IMAGE,
        "CONV_2D",
    ),
    depthwise=(
        lambda x: nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1] * 4, "SAME") * weights(8) - 1,
        IMAGE,
        "DEPTHWISE_CONV_2D",
    ),
    transposed=(
        lambda x: nn.relu(nn.conv2d_transpose(x, weights(2, 2, 4, 4), [1, 4, 4, 4], 2) * C + C),
        floats(1, 2, 2, 4),
        "TRANSPOSE_CONV",
    ),
    in_order=(lambda x: -((dense(x) + C) * C - 2) / (C**2 + 1), ROWS, "FULLY_CONNECTED"),
    through_reshape=(
        lambda x: nn.relu(tf.reshape(dense(x), [-1, 2, 2]) * weights(2) + weights(2, 1)),
        ROWS,
        "FULLY_CONNECTED RESHAPE",
    ),
    reshape_mixes_channels=(
        lambda x: tf.reshape(dense(x), [-1, 8]) * weights(8),
        floats(4, 4),
        "FULLY_CONNECTED RESHAPE MUL",
    ),
    scale_per_row=(lambda x: dense(x) * weights(4, 1), floats(4, 4), "FULLY_CONNECTED MUL"),
    shift_raises_rank=(lambda x: dense(x) + weights(1, 1, 4), ROWS, "FULLY_CONNECTED ADD"),
    shift_widens=(lambda x: x @ weights(4, 1) + C, ROWS, "FULLY_CONNECTED ADD"),
    after_activation=(lambda x: nn.relu(dense(x)) * C, ROWS, "FULLY_CONNECTED MUL"),
    constant_minus=(lambda x: C - dense(x), ROWS, "FULLY_CONNECTED SUB"),
    constant_over=(lambda x: C / (dense(x) + 20), ROWS, "FULLY_CONNECTED DIV"),
    infinite_scale=(lambda x: tf.tanh(dense(x) * np.inf), ROWS, "FULLY_CONNECTED MUL TANH"),
    second_user=(lambda x: [(y := dense(x)), y * C], ROWS, "FULLY_CONNECTED MUL"),
)
def test_scale_and_shift(case):
    check_ops(case)


@cases(
    relu=(lambda x: nn.relu(conv(x) + x), IMAGE, "CONV_2D ADD"),
    spelled_relu6=(lambda x: tf.maximum(tf.minimum(nn.relu(conv(x)), 6), 0), IMAGE, "CONV_2D"),
    twice=(lambda x: nn.relu(nn.relu6(x)), X, "RELU6"),
    minus_one_to_one=(lambda x: tf.clip_by_value(x * x - x, -1, 1), X, "MUL SUB"),
    zero_to_one=(lambda x: tf.clip_by_value(x, 0, 1), X, "RELU_0_TO_1"),
    other_bounds=(lambda x: tf.clip_by_value(x, -1, 5), X, "MINIMUM MAXIMUM"),
    bound_widens=(lambda x: tf.maximum(x, tf.zeros([2, 1, 1])), X, "MAXIMUM"),
    tanh=(lambda x: tf.tanh(dense(x)), ROWS, "FULLY_CONNECTED TANH"),
    concatenation=(lambda x: nn.relu(tf.concat([x, x], 1)), X, "CONCATENATION RELU"),
    second_user=(lambda x: [(y := dense(x)), nn.relu(y)], ROWS, "FULLY_CONNECTED RELU"),
)
def test_activation(case):
    check_ops(case)


@cases(
    gelu=(nn.gelu, X, "GELU"),
    gelu_by_erf=(lambda x: x * (0.5 * (1 + tf.math.erf(x / math.sqrt(2)))), X, "GELU"),
    gelu_by_tanh=(lambda x: nn.gelu(x, approximate=True), X, "GELU"),
    gelu_of_scaled=(lambda x: nn.gelu(x * 3) * 2, X, "MUL GELU MUL"),
    other_cubic=(
        lambda x: x * (1 + tf.tanh(0.7978845608 * (x + 0.05 * x**3))),
        X,
        "SQUARE MUL MUL ADD MUL TANH ADD MUL",
    ),
    hard_swish=(lambda x: x * nn.relu6(x + 3) * (1 / 6), X, "HARD_SWISH"),
    hard_swish_by_gate=(lambda x: nn.relu6(3 + x) / 6 * x, X, "HARD_SWISH"),
    other_offset=(lambda x: x * nn.relu6(x + 2) / 6, X, "ADD MUL DIV"),
    gate_of_other_value=(lambda x: tf.sin(x) * nn.relu6(x + 3), X, "SIN ADD MUL"),
)
def test_gated_activation(case):
    check_ops(case)


@cases(
    same=(lambda x: conv(pad(x, 1, 1), "VALID"), floats(1, LENGTH, LENGTH, 4), "CONV_2D"),
    strided=(lambda x: conv(pad(x, 0, 1), "VALID", 2), IMAGE, "CONV_2D"),
    other_side=(lambda x: conv(pad(x, 1, 0), "VALID", 2), IMAGE, "PAD CONV_2D"),
    depends_on_size=(
        lambda x: conv(pad(x, 0, 1), "VALID", 2),
        floats(1, LENGTH, 8, 4),
        "PAD CONV_2D",
    ),
    pool=(lambda x: nn.max_pool2d(pad(x, 1, 1), 3, 1, "VALID"), IMAGE, "PAD MAX_POOL_2D"),
    dilated=(lambda x: nn.atrous_conv2d(x, weights(3, 3, 4, 2), 3, "SAME") + 1, IMAGE, "CONV_2D"),
    dilated_1d=(
        lambda x: nn.relu(nn.convolution(x, weights(3, 4, 4), padding="SAME", dilations=2) + C),
        floats(BATCH, 11, 4),
        "RESHAPE CONV_2D RESHAPE",
    ),
    same_inside_blocks=(
        lambda x: tf.batch_to_space(
            conv(tf.space_to_batch(x, [2, 2], [[0, 0]] * 2)), [2, 2], [[0, 0]] * 2
        ),
        IMAGE,
        "SPACE_TO_BATCH_ND CONV_2D BATCH_TO_SPACE_ND",
    ),
)
def test_padding_and_dilation(case):
    check_ops(case)


@cases(
    transposes_cancel=(lambda x: -tf.transpose(tf.transpose(x)), IMAGE, "NEG"),
    transposes_compose=(
        lambda x: tf.transpose(tf.transpose(x, [1, 2, 0, 3]), [0, 3, 1, 2]),
        IMAGE,
        "TRANSPOSE",
    ),
    unit_axis=(lambda x: tf.transpose(x, [0, 2, 1]), floats(BATCH, 1, 4), "RESHAPE"),
    open_axis_may_not_be_unit=(tf.transpose, ROWS, "TRANSPOSE"),
    tensordot=(lambda x: tf.tensordot(x, weights(4, 4), 1) + C, IMAGE, "FULLY_CONNECTED"),
    reshape_changes_depth=(
        lambda x: tf.reshape(dense(tf.reshape(x, [-1, 4])), [-1, 8]),
        floats(BATCH, 8),
        "RESHAPE FULLY_CONNECTED RESHAPE",
    ),
    neutral=(lambda x: tf.sin(x * 1.0 + 0.0), X, "SIN"),
    neutral_but_wider=(lambda x: x * tf.ones([2, 1, 1]), X, "MUL"),
    negated=(lambda x: -tf.sin(x) + x, X, "SIN SUB"),
)
def test_layout_and_arithmetic(case):
    check_ops(case)


@cases(
    leaky=(lambda x: tf.maximum(x * 0.2, x), X, "LEAKY_RELU"),
    steeper_than_one=(lambda x: tf.maximum(x * 1.2, x), X, "MUL MAXIMUM"),
    prelu=(lambda x: nn.relu(x) + -C * nn.relu(-x), IMAGE, "PRELU"),
    reversed=(lambda x: C * nn.relu(-x) - nn.relu(x), IMAGE, "NEG RELU MUL RELU SUB"),
)
def test_slope(case):
    check_ops(case)


def scores(queries, x):
    return tf.matmul(tf.transpose(queries, [0, 2, 1, 3]), x, transpose_b=True)


def normalize(x, other_scale=None):
    mean, scale = tf.reduce_mean(x, -1, keepdims=True), tf.sin(x)
    return x * scale + (C - mean * (scale if other_scale is None else other_scale))


@cases(
    scaled_scores=(
        lambda x: scores(dense(x), x) / 3,
        IMAGE,
        "FULLY_CONNECTED TRANSPOSE BATCH_MATMUL",
    ),
    after_activation=(
        lambda x: scores(nn.relu(dense(x)), x) * -3,
        IMAGE,
        "FULLY_CONNECTED TRANSPOSE BATCH_MATMUL MUL",
    ),
    normalization=(normalize, ROWS, "MEAN SIN SUB MUL ADD"),
    two_scales=(lambda x: normalize(x, tf.cos(x)), ROWS, "COS MEAN SIN MUL MUL SUB ADD"),
)
def test_transformer_parts(case):
    check_ops(case)


def conv1d(x):
    return nn.conv1d(x, weights(3, 4, 4), 1, "VALID")


def doubled(x, order):
    shape = tf.shape(x)
    return tf.stack([shape[order[0]], shape[order[1]] * 2, 5])


@cases(
    causal=(
        lambda x: conv1d(tf.pad(tf.tanh(conv1d(x)), [[0, 0], [2, 0], [0, 0]])),
        floats(BATCH, 9, 4),
        "RESHAPE CONV_2D TANH PAD CONV_2D RESHAPE",
    ),
    pads_a_unit_axis=(
        lambda x: tf.reshape(tf.pad(tf.expand_dims(x, 1), [[0, 0], [1, 0], [0, 0]]), [-1]),
        ROWS,
        "RESHAPE PAD RESHAPE",
    ),
    kept_axes=(lambda x: tf.reshape(tf.reduce_mean(x, [1, 2]), [-1, 1, 1, 4]), IMAGE, "MEAN"),
    other_axes=(lambda x: tf.reshape(tf.reduce_mean(x, 1), [-1, 8, 1, 4]), IMAGE, "MEAN RESHAPE"),
    shape=(lambda x: doubled(x, [0, 1]), floats(BATCH, LENGTH, 2), "SHAPE MUL ADD"),
    swapped_shape=(
        lambda x: doubled(x, [1, 0]),
        floats(BATCH, LENGTH, 2),
        "SHAPE STRIDED_SLICE STRIDED_SLICE MUL PACK",
    ),
)
def test_unit_axes_and_shapes(case):
    check_ops(case)


def channels_first(layer, x):
    return tf.transpose(layer(tf.transpose(x, [0, 2, 3, 1])), [0, 3, 1, 2])


def residual_block(x):
    x = nn.relu(channels_first(conv, x) + weights(4, 1, 1))
    y = nn.silu(channels_first(conv, x))
    y = y * tf.sigmoid(tf.reduce_mean(y, [2, 3], keepdims=True))
    y = tf.pad(tf.concat([x + y, x], 1), [[0, 0], [0, 0], [1, 0], [0, 2]])
    return tf.reduce_max(y, [2, 3])


@cases(
    network=(
        residual_block,
        floats(BATCH, 4, 5, 6),
        """TRANSPOSE CONV_2D CONV_2D LOGISTIC MUL MEAN LOGISTIC MUL ADD CONCATENATION PAD
        REDUCE_MAX""",
    ),
    partner_in_other_layout=(lambda x: tf.transpose(x) - x, floats(4, 4), "TRANSPOSE SUB"),
    constant_widens=(lambda x: tf.transpose(x) * weights(2, 4, 4), floats(4, 4), "TRANSPOSE MUL"),
    kept_axes_swap=(lambda x: tf.reduce_sum(tf.transpose(x), 1), floats(3, 3, 3), "TRANSPOSE SUM"),
    second_user=(lambda x: [(y := tf.transpose(x)), nn.relu(y)], floats(4, 4), "TRANSPOSE RELU"),
)
def test_sinking_transposes(case):
    check_ops(case)


def test_slope_on_an_input_of_unknown_rank():
    def prelu(x):
        above, below = (tf.ensure_shape(nn.relu(y), [2, 4]) for y in (x, -x))
        return {"y": tf.identity(above - C * below, "y")}

    traced = tf.function(prelu, autograph=False).get_concrete_function(tf.TensorSpec(None))
    lite, x = convert(*write_graph(traced)), weights(2, 4)
    assert "PRELU" not in lite.ops  # whose kernel has a limit on the rank
    lite.assert_gives([{"x": x}], [traced(x)])
