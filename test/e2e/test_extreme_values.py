"""Values and sizes at the edges of what the kernels and the optimizer's rewrites can take."""

import numpy as np
import pytest
import tensorflow as tf
from harness import (
    BATCH,
    assert_close,
    call,
    cases,
    check,
    check_op,
    convert,
    floats,
    ints,
    run,
    run_traced,
    schema,
    trace,
    weights,
    write_graph,
)
from tensorflow.compiler.tf2xla.python import xla

INFINITY, NAN = np.inf, np.nan
LOWEST, HIGHEST = -(2**31), 2**31 - 1


def check_on(function, *arrays, **closeness):
    """Like `check`, on the given values."""
    traced = trace(function, *(floats(*x.shape, dtype=x.dtype.name) for x in arrays))
    feeds = [{f"x{n}": x for n, x in enumerate(arrays)}]
    answers, (graph, *flags) = run_traced(traced, feeds), write_graph(traced)
    lite = convert(graph, *flags)
    lite.assert_gives(feeds, answers, **closeness)
    assert_close(run(graph, feeds[0], *flags), answers[0], **closeness)
    return lite


def near_one(*shape):
    return floats(*shape, low=1, high=1.01)


@cases(
    image=(tf.reduce_mean, near_one(1100, 1000)),
    prime_length=(tf.reduce_sum, near_one(1_000_003)),
    dynamic_image=(tf.reduce_mean, near_one((1100, 3), (1000, 2))),
    dynamic_signals=(lambda x: tf.reduce_mean(x, 1, True), near_one(BATCH, (1_000_000, 5))),
    norm=(lambda x: tf.nn.l2_normalize(x, -1) * 1000, near_one(1, 1_000_000)),
)
def test_long_reduction(case):
    check(*case, tolerance=5e-5)


def test_long_product_of_matrices():
    traced, x = (
        trace(lambda x: tf.matmul(x, x, True), near_one(400_000, 2)),
        np.full([400_000, 2], 1.1),
    )
    lite = convert(*write_graph(traced))
    lite.assert_gives([{"x0": x.astype("float32")}], [{"y0": np.float32(x.T @ x)}], tolerance=5e-5)


@cases(
    short=(lambda x: tf.reduce_mean(x, [1, 2]), floats(BATCH, 100, 100)),
    pixels_of_channels=(lambda x: tf.reduce_mean(x, [1, 2]), floats(1, 200, 200, 2)),
)
def test_reduction_that_needs_no_stages(case):
    assert check(*case).ops == ["MEAN"]


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_integer_power_wraps_around(dtype):
    exponents = ints(BATCH, 6, low=0, high=100, dtype=dtype)
    check_op(tf.pow, ints(6, low=-40, high=40, dtype=dtype), exponents)
    check(lambda x: (x**7, tf.pow(x, [[0], [21]])), ints(6, low=-99, high=99, dtype=dtype))


@pytest.mark.parametrize("rounding", [tf.floor, tf.math.ceil])
def test_quotient_by_zero(rounding):
    def divide(x, y):
        quotient = rounding(x / y)
        return tf.cast(quotient, tf.float32), tf.where(y != 0, tf.cast(quotient, tf.int64), -1)

    x, y = np.int32([7, -7, 0, LOWEST, HIGHEST, -7]), np.int32([0, 0, 0, -1, -1, 2])
    check_on(divide, x, y)


def test_quotient_by_a_constant_has_no_guard():
    assert check(lambda x: tf.cast(tf.floor(x / 3), tf.int32), ints(9)).ops == ["FLOOR_DIV"]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64"])
@pytest.mark.parametrize("flags", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
def test_nearest_resize_of_integers(dtype, flags):
    image = ints(1, (300, 7), 90, 1, low=0, high=255, dtype=dtype)
    check(lambda x: call("ResizeNearestNeighbor", x, [140, 42], **flags), image)


@cases(
    alone=(lambda x, n: x[..., :n], 1),
    index=(lambda x, n: x[..., n], 1),
    new_axes=(lambda x, n: x[None, :n, ..., None], 1),
    in_the_middle=(lambda x, n: x[n:, ..., ::-n], 2),
    of_one_axis=(lambda x, n: x[..., :n], 2),
)
def test_ellipsis_with_computed_bounds(case):
    function, rank = case
    check(function, floats(*[(5, 8)] * rank), ints(low=1, high=4))


@pytest.mark.parametrize("size", [6, (6, 7, 8, 9)])
@cases(
    row=lambda x: tf.nn.conv2d(x, weights(1, 3, 2, 2), 2, "SAME"),
    square=lambda x: tf.nn.conv2d(x, weights(2, 2, 2, 2), 3, "SAME"),
    depthwise=lambda x: tf.nn.depthwise_conv2d(x, weights(3, 1, 2, 1), [1, 2, 2, 1], "SAME"),
)
def test_window_narrower_than_its_stride(case, size):
    """XNNPACK in TFLite 2.19 gets SAME wrong for these."""
    lite = check(case, floats(1, size, size, 2), turns=4)
    assert lite.model.subgraphs[0].operators[-1].builtinOptions.padding == schema.Padding.VALID


def test_window_that_reads_every_pixel_keeps_its_padding():
    lite = check(lambda x: tf.nn.conv2d(x, weights(1, 3, 2, 2), 2, "SAME"), floats(1, 7, 6, 2))
    assert lite.ops == ["CONV_2D"]


TINY, HUGE = np.full([2, 40], 3e-30, "float32"), np.full([2, 40], 3e35, "float32")


@cases(
    overflow=(lambda x: x @ (weights(40, 40) * 1e15) * 1e30, TINY),
    overflow_in_front=(lambda x: (x * 1e30) @ (weights(40, 4) * 1e15), TINY),
    overflow_by_a_small_factor=(lambda x: x @ (weights(40, 4) * 1e37) * 100, TINY),
    underflow=(lambda x: x @ (weights(40, 4) * 1e-25) / 1e20, HUGE),
    overflow_of_the_bias=(lambda x: (x @ np.eye(40, dtype="float32") - 3e35) * 1e4, HUGE),
)
def test_scale_that_the_weights_cannot_take(case):
    assert {"MUL", "DIV"} & set(check_on(*case, least_scale=0).ops)


def test_batch_norm_with_a_large_mean():
    def normalize(x):
        statistics = np.full(3, 1e6, "float32"), np.ones(3, "float32")
        return call("FusedBatchNormV3", x, weights(3), weights(3), *statistics, is_training=False).y

    traced, x = trace(normalize, floats(1, 2, 2, 3)), weights(1, 2, 2, 3) + 1e6
    convert(*write_graph(traced)).assert_gives([{"x0": x}], run_traced(traced, [{"x0": x}]))


def test_smallest_after_log_softmax():
    x = np.float32([[2, 1e9, 1, 0]])
    assert "LOG_SOFTMAX" in check_on(lambda x: tf.argmin(tf.nn.log_softmax(x), 1), x).ops


def without(test, x):
    return tf.where(test(x), 0.0, x)


@cases(
    reciprocal=lambda x: without(tf.math.is_inf, 1 / tf.sqrt(abs(x))),
    quotient=lambda x: without(lambda y: ~tf.math.is_finite(y), x[::-1] / x),
    product=lambda x: tf.math.is_inf(x * 1e30 - 1),
    mask=lambda x: tf.equal(x + np.float32([0, -INFINITY, 0, 0]), -INFINITY),
)
def test_question_for_infinity(case):
    check_on(case, np.float32([0, 2, -1e20, 4]))


def test_comparison_with_a_finite_number_stays_as_it_is():
    assert check(lambda x: x * 3 < 1e38, floats(4)).ops == ["MUL", "LESS"]


def test_sigmoid_of_masked_logits():
    check(lambda x: tf.sigmoid(x + np.float32([0, -1e30] * 8)), floats(4, 16))
    assert check(lambda x: tf.sigmoid(x + np.float32([0, -1e9])), floats(2)).ops == [
        "ADD",
        "LOGISTIC",
    ]


@cases(
    search_from_the_right=lambda x: tf.searchsorted(np.sort(weights(5)), x, "right"),
    binary_search_from_the_right=lambda x: tf.searchsorted(np.sort(weights(99)), x, "right"),
    search_from_the_left=lambda x: tf.searchsorted(np.sort(weights(99)), x),
    unique=tf.unique_with_counts,
    bounds=lambda x: (tf.maximum(x, 0.5), tf.minimum(x, weights(8))),
)
def test_nan(case):
    check_on(case, np.float32([1, NAN, 0, -0.0, NAN, 1, -2, 0]))


@pytest.mark.parametrize("function", [tf.math.lgamma, tf.math.digamma])
@pytest.mark.parametrize("x", [0, -3, 1e25])
def test_gamma_at_its_poles_and_far_out(function, x):
    check_on(function, np.float32([x]))


def test_log_gamma_of_infinity():
    check_on(tf.math.lgamma, np.float32([INFINITY, -INFINITY, 3e38]))


@cases(
    scatter_max=lambda x: tf.tensor_scatter_nd_max(tf.fill([3], -INFINITY), [[0], [0], [2]], x),
    scatter_min=lambda x: tf.tensor_scatter_nd_min(tf.fill([3], INFINITY), [[0], [0], [2]], -x),
    segment_max=lambda x: tf.math.segment_max(x, [0, 0, 2]),
)
def test_extreme_of_infinities(case):
    check_on(case, np.float32([1, -INFINITY, -INFINITY]))


@pytest.mark.parametrize("size", [0, 1e-30, 1e30])
def test_magnitude_of_a_complex_number(size):
    check_on(lambda x: tf.abs(tf.complex(x, x / 2)), np.float32([size, -size]), least_scale=0)


@pytest.mark.parametrize("padding", ["VALID", "SAME"])
def test_max_pool_behind_a_pad_of_minus_infinity(padding):
    def pool(x):
        padded = tf.pad(tf.nn.relu(x), [[0, 0], [1, 1], [1, 1], [0, 0]], constant_values=-INFINITY)
        return tf.maximum(tf.nn.max_pool2d(padded, 2, 1, padding), -5)

    assert ("PAD" in check_on(pool, weights(1, 2, 2, 1)).ops) == (padding == "VALID")


@pytest.mark.parametrize("start", [1, 2**32, 2**63 - 1, 1 - 2**32])
def test_update_far_outside_is_clamped(start):
    def update(x, corner):
        return xla.dynamic_update_slice(x, [9.0], corner)

    inputs = floats(4), ints(1, dtype="int64")
    answer = np.float32(np.arange(4) == np.clip(start, 0, 3)) * 9
    feed = {"x0": np.zeros(4, "float32"), "x1": np.int64([start])}
    convert(*write_graph(trace(update, *inputs))).assert_gives([feed], [{"y0": answer}])


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("reduce", ["Sum", "Max"])
def test_segment_id_far_below_zero(reduce, dtype):
    data, ids = np.array([1, 2, 3, 4], dtype), np.int64([0, -(2**63), 1, 1 - 2**32])
    check_on(lambda x, ids: call(f"UnsortedSegment{reduce}", x, ids, 2), data, ids)


def test_inverse_root_of_a_sum_that_cancels():
    check_on(lambda x: tf.minimum(tf.math.rsqrt(x + 1), 9), np.float32([-1, 3]))
    assert "RSQRT" in check(lambda x: tf.math.rsqrt(x * x + 1e-5), floats(4)).ops


def test_hash_of_a_size_wraps_around():
    check(lambda x: tf.shape(x) * 1103515245 % 5, floats((3, 2)))
    assert "FLOOR_MOD" not in check(lambda x: (-x, tf.shape(x) * 10 % 5), floats((3, 2))).ops
