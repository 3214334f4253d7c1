"""Each rewrite, by value, with the ops that must be left. A near miss follows each hit."""

import math

import numpy as np
import tensorflow as tf
from harness import (
    BATCH,
    LENGTH,
    cases,
    check,
    convert,
    floats,
    ints,
    run_traced,
    trace,
    weights,
    write_graph,
)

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
    shift_rounds=(
        lambda x: dense(x) + 3 * 2.0**22 - 3 * 2.0**22,
        ROWS,
        "FULLY_CONNECTED ADD SUB",
    ),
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
    zero_to_one=(lambda x: tf.clip_by_value(x, 0, 1), X, "RELU MINIMUM"),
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
    twice=(lambda x: pad(pad(x, 1, 0), 2, 1), IMAGE, "PAD"),
    other_filler=(
        lambda x: pad(tf.pad(x, [[0, 1]] * 4, constant_values=1), 2, 1),
        IMAGE,
        "PADV2 PAD",
    ),
    pool=(
        lambda x: nn.max_pool2d(pad(x, 1, 1), 3, 1, "VALID"),
        floats(1, 6, 6, 4),
        "PAD MAX_POOL_2D",
    ),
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
    padded_twice=(
        lambda x: tf.pad(tf.pad(x, [[0, 0], [1, 0]])[:, None], [[0, 0], [0, 0], [0, 2]]),
        ROWS,
        "PAD RESHAPE",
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
    stacked=(
        lambda x: tf.stack([tf.transpose(x), tf.transpose(tf.sin(x))], 1),
        floats(BATCH, 4),
        "SIN PACK TRANSPOSE",
    ),
    stacked_with_other_layout=(
        lambda x: tf.stack([tf.transpose(x), x]),
        floats(4, 4),
        "TRANSPOSE PACK",
    ),
    partner_in_other_layout=(lambda x: tf.transpose(x) - x, floats(4, 4), "TRANSPOSE SUB"),
    constant_widens=(lambda x: tf.transpose(x) * weights(2, 4, 4), floats(4, 4), "TRANSPOSE MUL"),
    kept_axes_swap=(lambda x: tf.reduce_sum(tf.transpose(x), 1), floats(3, 3, 3), "TRANSPOSE SUM"),
    second_user=(lambda x: [(y := tf.transpose(x)), nn.relu(y)], floats(4, 4), "TRANSPOSE RELU"),
)
def test_sinking_transposes(case):
    check_ops(case)


def between_transposes(function):
    return lambda x: tf.transpose(function(tf.transpose(x, [1, 2, 0])), [2, 0, 1])


POSITIVE, WHOLE = floats(3, 4, 5, low=0.5, high=4), ints(3, 4, 5, low=0, high=99)
PLANE = weights(5, 3) ** 2 + 0.5  # broadcasts along the first axis of the transposed input
BITS = np.arange(15, dtype="int32").reshape(5, 3) % 4


@cases(
    log=(tf.math.log, POSITIVE, "LOG"),
    chain=(lambda x: tf.floor(tf.sin(tf.cos(x)) * 3), POSITIVE, "COS SIN MUL FLOOR"),
    power=(lambda x: x**PLANE, POSITIVE, "POW"),
    comparison=(lambda x: (x > PLANE) & (x < 3), POSITIVE, "GREATER LESS LOGICAL_AND"),
    selection=(lambda x: tf.where(x > PLANE, x, PLANE), POSITIVE, "GREATER SELECT_V2"),
    constant_mask=(lambda x: tf.where(BITS > 1, x, 2.0), POSITIVE, "SELECT_V2"),
    shift=(lambda x: tf.bitwise.right_shift(x, BITS), WHOLE, "RIGHT_SHIFT"),
    cast=(lambda x: tf.cast(x, tf.int32), POSITIVE, "CAST"),
    dynamic_size=(lambda x: tf.math.log(x) < 0.5, floats(BATCH, 4, 5, low=1), "LOG LESS"),
)
def test_transposes_cancel_across_elementwise_ops(case):
    function, x, ops = case
    check_ops((between_transposes(function), x, ops))


@cases(
    widening_cast=(
        lambda x: tf.cast(tf.transpose(x), tf.float32),
        ints(3, 4, low=0, dtype="uint8"),
        "TRANSPOSE CAST",
    ),
    type_without_transpose=(
        lambda x: tf.cast(tf.transpose(x), tf.uint32),
        ints(3, 4, low=0),
        "TRANSPOSE CAST",
    ),
    only_the_mask=(
        lambda x: tf.where(tf.transpose(x > 0), 1.0, 2.0),
        floats(3, 4),
        "GREATER TRANSPOSE SELECT_V2",
    ),
    mask_in_other_layout=(
        lambda x: tf.where(x > 0, tf.transpose(x), 2.0),
        floats(4, 4),
        "GREATER TRANSPOSE SELECT_V2",
    ),
    comparison_broadcasts=(
        lambda x: tf.transpose(x) > weights(2, 4, 3),
        floats(3, 4),
        "TRANSPOSE GREATER",
    ),
)
def test_transposes_that_must_not_sink(case):
    check_ops(case)


@cases(
    unit_axis=(lambda x: tf.squeeze(tf.math.log(x[:, None]), 1), POSITIVE, "LOG"),
    unit_axis_of_a_pair=(
        lambda x: tf.squeeze(x[:, None] ** tf.sqrt(x)[:, None], 1),
        POSITIVE,
        "SQRT POW",
    ),
    unit_axes_differ=(
        lambda x: x[:, None] ** x[None],
        floats(4, low=0.5),
        "RESHAPE POW",
    ),
    shift_broadcasts=(
        lambda x: tf.bitwise.right_shift(x, tf.broadcast_to(x[:1] % 4, [3, 4, 5])),
        WHOLE,
        "SLICE FLOOR_MOD RIGHT_SHIFT",
    ),
    selection_before_broadcast=(
        lambda x: tf.where(BITS[:, 0] > 1, tf.broadcast_to(x, [3, 5]), 2.0) + weights(3, 5),
        floats(5),
        "SELECT_V2 ADD",
    ),
    only_the_broadcast_widens=(
        lambda x: tf.bitwise.bitwise_xor(tf.broadcast_to(x, [3, 5]), x * x),
        ints(5),
        "BROADCAST_TO MUL BITWISE_XOR",
    ),
)
def test_reshapes_and_broadcasts_around_elementwise_ops(case):
    check_ops(case)


def test_slope_on_an_input_of_unknown_rank():
    def prelu(x):
        above, below = nn.relu(x), nn.relu(-x)
        return {"y": tf.identity(above - C * below, "y")}

    traced = tf.function(prelu, autograph=False).get_concrete_function(tf.TensorSpec(None))
    lite, x = convert(*write_graph(traced)), weights(2, 4)
    assert "PRELU" not in lite.ops  # whose kernel has a limit on the rank
    lite.assert_gives([{"x": x}], [traced(x)])


def biased(x):
    return dense(x) + C


@cases(
    scale=(lambda x: conv(x * C), IMAGE, "CONV_2D"),
    scale_before_dense=(lambda x: dense(x * C), IMAGE, "FULLY_CONNECTED"),
    scale_per_row=(lambda x: dense(x * weights(4, 1)), floats(4, 4), "MUL FULLY_CONNECTED"),
    scale_per_group=(
        lambda x: nn.conv2d(x * C, weights(1, 1, 2, 4), 1, "SAME"),
        IMAGE,
        "MUL CONV_2D",
    ),
    shift=(lambda x: conv(x - C, "VALID"), IMAGE, "CONV_2D"),
    shift_before_depthwise=(
        lambda x: nn.depthwise_conv2d(x + 1, weights(3, 3, 4, 2), [1] * 4, "VALID"),
        IMAGE,
        "DEPTHWISE_CONV_2D",
    ),
    scale_and_shift=(lambda x: biased(x * C + 2), ROWS, "FULLY_CONNECTED"),
    padding_is_not_shifted=(lambda x: conv(x - C), IMAGE, "SUB CONV_2D"),
    constant_minus=(lambda x: biased(C - x), ROWS, "SUB FULLY_CONNECTED"),
    shift_cancels_digits=(
        lambda x: biased(x - 1e4),
        floats(BATCH, 4, low=1e4, high=1e4 + 1),
        "SUB FULLY_CONNECTED",
    ),
    scale_magnifies_lost_digits=(
        lambda x: biased((x - 7.5) * 1e4),
        floats(BATCH, 4, low=7.4999, high=7.5001),
        "SUB FULLY_CONNECTED",
    ),
    second_user=(lambda x: [(y := x * C), dense(y)], ROWS, "MUL FULLY_CONNECTED"),
)
def test_scale_and_shift_of_the_input(case):
    check_ops(case)


def over_sum(y, axis=-1):
    return y / tf.reduce_sum(y, axis, keepdims=True)


def minus_log_sum(x, axis):
    return x - tf.math.log(tf.reduce_sum(tf.exp(x), axis, keepdims=True))


@cases(
    softmax=(lambda x: over_sum(tf.exp(x - tf.reduce_max(x, 1, keepdims=True))), X, "SOFTMAX"),
    tiny_shift=(lambda x: nn.softmax(x + 1e-9), X, "SOFTMAX"),
    shift_that_rounds=(lambda x: nn.softmax(x + 1e6), X, "ADD SOFTMAX"),
    softmax_of_columns=(lambda x: over_sum(tf.exp(x), 0), floats(3, 4), "EXP SUM DIV"),
    sum_broadcasts_over_columns=(
        lambda x: (y := tf.exp(x)) / tf.reduce_sum(y, 1),
        floats(4, 4),
        "EXP SUM DIV",
    ),
    log_softmax=(lambda x: minus_log_sum(x, -1), X, "LOG_SOFTMAX"),
    log_softmax_of_columns=(lambda x: minus_log_sum(x, 0), floats(4, 4), "EXP SUM LOG SUB"),
    sigmoid=(lambda x: 1 / (1 + tf.exp(-x)), X, "LOGISTIC"),
    other_denominator=(lambda x: 1 / (2 + tf.exp(-x)), X, "NEG EXP ADD DIV"),
    l2=(
        lambda x: nn.l2_normalize(x, -1),
        floats(BATCH, 4, low=-1e-6, high=1e-6),
        "L2_NORMALIZATION",
    ),
    other_epsilon=(lambda x: nn.l2_normalize(x, -1, 1e-4), X, "SQUARE SUM MAXIMUM RSQRT MUL"),
    elu=(lambda x: tf.where(x > 0, x, tf.exp(x) - 1), X, "ELU"),
    leaky=(lambda x: tf.where(x >= 0, x, 3 * x), X, "LEAKY_RELU"),
    other_threshold=(lambda x: tf.where(x > 1, x, 3 * x), X, "GREATER MUL SELECT_V2"),
    hard_swish=(lambda x: x * tf.minimum(nn.relu(x + 3), 6) / 3, X, "HARD_SWISH MUL"),
    other_bound=(lambda x: x * tf.minimum(nn.relu(x + 3), 5), X, "ADD MINIMUM MUL"),
)
def test_formula(case):
    check_ops(case)


def masked_dense(x, mask):
    return tf.where(mask, dense(tf.where(mask, x, 0.0)), 0.0)


@cases(
    two_shifts=(lambda x: x + 1 + 2, X, "ADD"),
    shifts_that_round=(lambda x: x + 12582912.0 + -12582912.0, X, "ADD ADD"),
    tiny_shift=(lambda x: x + 1 + 1e-8, X, "ADD ADD"),
    never_negative=(lambda x: nn.relu(tf.abs(x)), X, "ABS"),
    may_be_large=(lambda x: nn.relu6(tf.exp(x)), X, "EXP RELU6"),
    negated_condition=(lambda x: tf.where(~(x > 1), x, -x), X, "GREATER NEG SELECT_V2"),
    condition_itself=(lambda x: tf.where(x > 0, True, False), floats(3, 4), "GREATER"),
    condition_widens=(
        lambda x: tf.where(x > 0, [[True], [True]], False),
        floats(4),
        "GREATER SELECT_V2",
    ),
    and_true=(lambda x: (x > 0) & True, X, "GREATER"),
    unit_sum=(lambda x: tf.sin(tf.reduce_sum(x, 1, keepdims=True)), floats(BATCH, 1), "SIN"),
    dynamic_product=(lambda x: tf.reduce_prod(x, 0, True), floats(BATCH, 1), "REDUCE_PROD"),
    unit_cumsum=(lambda x: tf.sin(tf.cumsum(x, 1)), floats(BATCH, 1), "SIN"),
    exclusive_cumsum=(lambda x: tf.cumsum(x, 1, exclusive=True), floats(BATCH, 1), "CUMSUM"),
    all_rows=(lambda x: tf.sin(tf.gather_nd(x, [[0], [1]])), floats(2, 4), "SIN"),
    swapped_rows=(lambda x: tf.gather_nd(x, [[1], [0]]), floats(2, 4), "GATHER_ND"),
    masked_rows=(
        lambda x: masked_dense(x, x[..., :1] > 0),
        floats(2, 3, 4),
        "SLICE GREATER FULLY_CONNECTED SELECT_V2",
    ),
    masked_elements=(
        lambda x: masked_dense(x, x > 0),
        floats(2, 3, 4),
        "GREATER SELECT_V2 FULLY_CONNECTED SELECT_V2",
    ),
)
def test_needless_op(case):
    check_ops(case)


def first_of_sorted(x, start):
    return [tf.slice(y, [0, start], [-1, 3]) for y in tf.math.top_k(x, 10)]


@cases(
    most_likely=(lambda x: tf.argmax(nn.softmax(x), 1), X, "ARG_MAX"),
    across_rows=(lambda x: tf.argmax(nn.softmax(x), 0), X, "SOFTMAX ARG_MAX"),
    least_likely=(lambda x: tf.argmin(nn.softmax(x), 1), X, "SOFTMAX ARG_MIN"),
    first_few=(lambda x: first_of_sorted(x, 0), floats(2, 50), "TOPK_V2"),
    later_few=(lambda x: first_of_sorted(x, 1), floats(2, 50), "TOPK_V2 SLICE SLICE"),
    one_hot=(
        lambda x: tf.cast(tf.equal(x[:, None], tf.range(5)), "float32"),
        ints(BATCH),
        "ONE_HOT",
    ),
    other_classes=(lambda x: tf.equal(x, tf.range(1, 5)), ints(BATCH, 1), "EQUAL"),
    gather_narrow=(
        lambda x: tf.gather(tf.cast(x, "float32"), [1]),
        ints(3, 4, dtype="int16"),
        "GATHER CAST",
    ),
    gather_wide=(
        lambda x: tf.gather(tf.cast(x, "int32"), [1]),
        ints(3, 4, dtype="int64"),
        "CAST GATHER",
    ),
)
def test_positions(case):
    check_ops(case)


def row_sums(x):
    return tf.reduce_sum(x, -1, keepdims=True)


@cases(
    tile=(lambda x: x - tf.tile(row_sums(x), [1, 4]), floats(3, 4), "SUM SUB"),
    tile_repeats_rows=(lambda x: weights(6, 4) - tf.tile(x, [2, 1]), floats(3, 4), "TILE SUB"),
    like_partner=(lambda x: x / tf.broadcast_to(row_sums(x), tf.shape(x)), ROWS, "SUM DIV"),
    gives_the_shape=(lambda x: tf.broadcast_to(x, [3, 4]) + C, floats(4), "BROADCAST_TO ADD"),
    two_steps=(
        lambda x: x + tf.broadcast_to(row_sums(x), [3, 4]) * 2,
        floats(3, 4),
        "SUM MUL ADD",
    ),
    unary=(lambda x: tf.exp(tf.broadcast_to(x, [3, 4])), floats(4), "EXP BROADCAST_TO"),
    other_axis=(
        lambda x: tf.reduce_sum(tf.broadcast_to(x, [3, 4]), 1),
        floats(1, 4),
        "SUM BROADCAST_TO",
    ),
    same_axis=(
        lambda x: tf.reduce_sum(tf.broadcast_to(x, [3, 4]), 0),
        floats(1, 4),
        "BROADCAST_TO SUM",
    ),
    leading_axis=(lambda x: x[None] * weights(3, 4), floats(4), "MUL"),
    trailing_axis=(lambda x: x[:, None] * weights(4, 4), floats(4), "RESHAPE MUL"),
    too_high_a_rank=(
        lambda x: x < tf.broadcast_to(row_sums(x), x.shape),
        floats(2, 2, 2, 2, 2),
        "SUM BROADCAST_TO LESS",
    ),
)
def test_broadcast(case):
    check_ops(case)


def columns(x, order):
    return tf.reshape(tf.transpose(x, order), [4, 4])


CUBE = floats(4, 2, 2)


@cases(
    right_side=(lambda x: x @ tf.transpose(x), floats(3, 4), "BATCH_MATMUL"),
    left_side=(lambda x: tf.transpose(x) @ x, floats(3, 4), "TRANSPOSE BATCH_MATMUL"),
    batch_axis=(
        lambda x: x @ tf.transpose(x, [1, 0, 2]),
        floats(2, 2, 2),
        "TRANSPOSE BATCH_MATMUL",
    ),
    grouped_axes=(lambda x: weights(3, 4) @ columns(x, [1, 2, 0]), CUBE, "RESHAPE BATCH_MATMUL"),
    mixed_axes=(
        lambda x: weights(3, 4) @ columns(x, [2, 1, 0]),
        CUBE,
        "TRANSPOSE RESHAPE BATCH_MATMUL",
    ),
    result=(
        lambda x: tf.transpose(tf.matmul(x, tf.sin(x), transpose_b=True)),
        floats(3, 4),
        "SIN BATCH_MATMUL",
    ),
    stacked_rows=(
        lambda x: tf.reshape(tf.reshape(x, [8, 2]) @ tf.reduce_sum(x, 0), [4, 2, 2]),
        CUBE,
        "SUM BATCH_MATMUL",
    ),
    split_between_transposes=(
        lambda x: tf.transpose(tf.reshape(tf.transpose(x), [2, 3, 5]), [1, 0, 2]),
        floats(5, 6),
        "RESHAPE TRANSPOSE",
    ),
    joined_between_transposes=(
        lambda x: tf.transpose(columns(x, [2, 1, 0])),
        CUBE,
        "TRANSPOSE RESHAPE TRANSPOSE",
    ),
    joined_slices=(lambda x: tf.concat(tf.unstack(x, axis=1), 1), CUBE, "RESHAPE"),
    joined_elsewhere=(lambda x: tf.concat(tf.unstack(x, axis=1), 0), CUBE, "UNPACK CONCATENATION"),
    padded_3d=(
        lambda x: nn.conv3d(
            tf.pad(x, [[0, 0], [1, 1], [0, 0], [1, 1], [0, 0]]),
            weights(3, 1, 3, 2, 2),
            [1] * 5,
            "VALID",
        ),
        floats(1, 3, 3, 3, 2),
        "CONV_3D",
    ),
)
def test_products_and_layouts(case):
    check_ops(case)


def strided(x, *filter_shape, stride=2, padding="VALID", dilations=1):
    return nn.conv2d(x, weights(*filter_shape), [1, stride], padding, dilations=dilations)


@cases(
    patches=(lambda x: strided(x, 2, 4, 3, 32), floats(BATCH, 33, 64, 3), "RESHAPE CONV_2D"),
    decimation=(
        lambda x: strided(x, 1, 124, 1, 1, stride=4, padding="SAME"),
        floats(BATCH, 1, 4501, 1),
        "PAD RESHAPE CONV_2D",
    ),
    samples_left_over=(
        lambda x: strided(x, 1, 106, 1, 1),
        floats(1, 1, 4501, 1),
        "STRIDED_SLICE RESHAPE CONV_2D",
    ),
    odd_window=(lambda x: strided(x, 2, 5, 3, 32), floats(1, 33, 64, 3), "CONV_2D"),
    grouped=(lambda x: strided(x, 2, 4, 2, 32), floats(1, 33, 64, 4), "CONV_2D"),
)
def test_tuning_for_float_kernels(case):
    check_ops(case)


def test_an_infinite_input_to_a_batch_norm_leaves_its_neighbours_alone():
    x = weights(1, 5, 6, 16)
    x[0, 2, 3, 4] = -np.inf
    traced = trace(lambda x: nn.relu(x * np.abs(weights(16)) + weights(16)), floats(1, 5, 6, 16))
    convert(*write_graph(traced)).assert_gives([{"x0": x}], run_traced(traced, [{"x0": x}]))


def test_an_infinite_input_reaches_only_its_own_windows():
    traced = trace(
        lambda x: nn.conv2d(x, np.abs(weights(5, 5, 8, 1)), 1, "SAME"), floats(1, 160, 140, 8)
    )
    x = weights(1, 160, 140, 8)
    x[0, 80, 70, 0] = -np.inf
    result = convert(*write_graph(traced)).load().get_signature_runner()(x0=x)["y0"]
    assert (np.abs(result) < 1e30).sum() == result.size - 25


def test_a_bias_after_a_sum_goes_into_one_of_its_layers():
    def cell(bias):
        return lambda x, h: x @ weights(4, 6) + h @ weights(3, 6) + bias

    inputs = floats(2, 4), floats(2, 3)
    assert check(cell(weights(6)), *inputs).ops.count("ADD") == 1
    assert check(cell(weights(2, 6)), *inputs).ops.count("ADD") == 2


@cases(root=tf.math.rsqrt, power=lambda x: x**-0.5)
def test_the_inverse_root_of_zero_is_infinite(case):
    def masked(x):
        root = case(nn.relu(x))
        return tf.where(tf.math.is_inf(root), 7.0, root)

    assert "RSQRT" not in check(masked, X).ops
    assert "RSQRT" in check(lambda x: case(x * x + 1e-3), X).ops
