"""StableHLO and TOSA by value: what both formats must compute alike."""

from pathlib import Path

import pytest
import tensorflow as tf
from exchange import check_exchange, write
from harness import bools, cases, floats, ints, refusal, trace, weights, write_graph
from tensorflow import nn

FORMATS = pytest.mark.parametrize("format", ["stablehlo", "tosa"])
X, IMAGE = floats(3, 5), floats(2, 8, 9, 4)


def all_of(*functions):
    return lambda *xs: [function(*xs) for function in functions]


def whole(x):
    return tf.round(x * 8)


def nonzero(x):
    return tf.where(x == 0, tf.ones_like(x), x)


def count_up(x, limit):
    def step(i, total):
        return i + 1, tf.cond(i % 2 == 0, lambda: total + x, lambda: total * 0.5)

    return tf.while_loop(lambda i, _: i < limit, step, (0, x))


def grow(x):
    shapes = tf.TensorShape([]), tf.TensorShape([None, 5])

    def step(i, rows):
        return i + 1, tf.concat([rows, rows[-1:] * 2], 0)

    return tf.while_loop(lambda i, _: i < 3, step, (0, x), shapes)[1]


def convolve_back(padding, stride, size):
    return lambda x: nn.conv2d_transpose(x, weights(3, 2, 5, 4), [2, *size, 5], stride, padding)


@FORMATS
@cases(
    unary=(all_of(tf.abs, tf.negative, tf.sign, tf.sin, tf.tanh, tf.math.erf, tf.math.expm1), X),
    roots=(all_of(tf.sqrt, tf.math.rsqrt, tf.math.log1p), floats(9, low=0.1)),
    activations=(all_of(nn.relu, nn.relu6, nn.elu, nn.gelu, nn.softplus, nn.log_softmax), X),
    halves=(lambda x: tf.round(whole(x) / 2), floats(40)),
    whole_quotients=(
        lambda x, y: [
            (whole(x) * whole(y)) // whole(y),
            tf.cast(x * 0 + whole(y) / whole(y), "int32"),
        ],
        floats(99),
        floats(99, low=4, high=9),
    ),
    remainders=(all_of(tf.math.floormod, tf.truncatemod), X, floats(5, low=0.5)),
    powers=(lambda x, y: [x**3, tf.abs(x) ** y, x ** whole(y / 4), (x * 0) ** (y * y)], X, X),
    angles=(lambda x, y: [tf.atan2(x, y), tf.atan2(x * 0, y), tf.atan2(x, y * 0)], X, X),
    broadcast=(lambda x, y: tf.where(x < y, x - y, x * y), floats(3, 1), floats(2, 1, 4)),
    integers=(lambda x, y: [x // nonzero(y), x % nonzero(y), x ** tf.abs(y)], ints(30), ints(30)),
    narrow=(
        all_of(tf.add, tf.multiply, tf.maximum, tf.less),
        *[ints(9, low=0, high=256, dtype="uint8")] * 2,
    ),
    bits=(all_of(tf.bitwise.left_shift, tf.bitwise.right_shift), ints(20), ints(20, high=40)),
    casts=(lambda x: [tf.cast(x * 9, to) for to in ("int8", "int32", "int64", "bool")], X),
    logic=(lambda a, b: [a & b, a | ~b, a == b, tf.cast(a, "float32")], bools(7), bools(7)),
    large_mask=(lambda x: tf.where(weights(30, 20) > 0, x, -x), floats(20)),
    reductions=(all_of(tf.reduce_sum, lambda x: tf.reduce_prod(x, 1, True), tf.reduce_min), X),
    integer_product=(lambda x: tf.reduce_prod(x, 1), ints(3, 7, low=-3, high=4)),
    searches=(lambda x: [tf.argmax(whole(x), 1), tf.argmin(x), tf.cumsum(x, 1)], X),
    top_few=(lambda x: tuple(nn.top_k(whole(x) + 0.5, 3)), floats(2, 30)),
    top_zeros=(lambda x: tuple(nn.top_k(tf.round(x), 6)), floats(3, 12, low=-1, high=1)),
    top_many=(lambda x: tuple(nn.top_k(x, 20)), floats(2, 30)),
    segments=(lambda x, at: tf.math.unsorted_segment_max(x, at, 4), X, ints(3, low=-1, high=3)),
    many_segments=(
        lambda x, at: tf.math.unsorted_segment_sum(x, at, 500),
        floats(100, 90),
        ints(100, low=0, high=500),
    ),
    slices=(lambda x: [x[:, 1::3], x[::-1, -2], x[..., None, 5:1:-2, :]], IMAGE),
    moving_slice=(lambda x, at: tf.slice(x, [0, at], [3, 2]), X, ints(low=0, high=4)),
    gathers=(
        lambda x, at: [tf.gather(x, at, axis=1), tf.gather(x, at, batch_dims=1)],
        X,
        ints(3, 2, low=0, high=5),
    ),
    update=(
        lambda x, at: tf.tensor_scatter_nd_update(x, at[None], [9.0]),
        X,
        ints(2, low=0, high=3),
    ),
    pads=(
        lambda x: [
            tf.pad(x, [[1, 2], [0, 1]], "REFLECT"),
            tf.pad(x, [[0, 1], [2, 0]], constant_values=x[0, 0]),
            tf.tile(x, [2, 3]),
        ],
        X,
    ),
    same=(lambda x: nn.conv2d(x, weights(3, 2, 4, 5), 2, "SAME"), IMAGE),
    uneven_stride=(lambda x: nn.conv2d(x, weights(3, 2, 4, 5), 3, "VALID"), IMAGE),
    groups=(lambda x: nn.conv2d(x, weights(3, 3, 2, 6), 1, "SAME", dilations=2), IMAGE),
    depthwise=(lambda x: nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1, 2, 2, 1], "SAME"), IMAGE),
    transposed=(
        all_of(convolve_back("SAME", 2, (15, 18)), convolve_back("VALID", 3, (26, 26))),
        IMAGE,
    ),
    volume=(
        lambda x: nn.conv3d_transpose(x, weights(2, 3, 2, 2, 3), [1, 6, 7, 4, 2], 2, "SAME"),
        floats(1, 3, 4, 2, 3),
    ),
    pools=(lambda x: [nn.avg_pool2d(x, 3, 2, "SAME"), nn.max_pool2d(x, 2, 3, "VALID")], IMAGE),
    resize=(lambda x: [tf.image.resize(x, [5, 13], how) for how in ("bilinear", "nearest")], IMAGE),
    products=(
        lambda x, y: [tf.matmul(x, y, True), x @ weights(3, 2)],
        floats(2, 1, 4, 3),
        floats(3, 4, 5),
    ),
    spectrum=(
        lambda x: [tf.abs(tf.signal.rfft(x, [12])), tf.signal.irfft(tf.signal.rfft(x))],
        floats(2, 10),
    ),
    loop=(count_up, X, ints(low=3, high=6)),
    growing_loop=(grow, X),
    cases=(
        lambda x, n: tf.switch_case(n, [lambda: x, lambda: -x, lambda: x * x]),
        X,
        ints(low=1, high=2),
    ),
    lists=(lambda x: tf.scan(tf.multiply, x), X),
    unchanged=(lambda x: [x, x, tf.ones([2])], X),
)
def test_values(format, case):
    check_exchange(format, *case, output="model.mlirbc", tolerance=2e-5)


@FORMATS
@pytest.mark.parametrize("function", [tf.reduce_sum, nn.softmax, tf.reduce_max])
def test_long_reduction_in_float16(format, function):
    x = floats(5000, low=0, high=1, dtype="float16")
    check_exchange(format, function, x, tolerance=1e-2)


@cases(
    int32=("stablehlo", ints(64, low=0, high=2e9)),
    int16=("stablehlo", ints(400, 400, low=0, high=32000, dtype="int16")),
    small_sum=("tosa", ints(64, low=0, high=256, dtype="uint8")),
)
def test_mean_of_integers_does_not_overflow(case):
    check_exchange(case[0], tf.reduce_mean, case[1])


@FORMATS
def test_text(format):
    def model(x, limit):
        pooled = nn.avg_pool2d(nn.conv2d(x, weights(3, 3, 4, 20), 1, "SAME"), 2, 2, "SAME")
        rows = tf.gather(tf.reshape(pooled, [-1, 20]) @ weights(20, 20), tf.range(30))
        masked = tf.where(weights(30, 20) > 0, rows, 0.0)
        return (
            *count_up(masked, limit),
            *nn.top_k(rows, 2),
            tf.where(weights(9, 20) > 0, rows[0], 1.0),
        )

    check_exchange(format, model, IMAGE, ints(low=3, high=6))


@FORMATS
def test_all_ops_that_it_cannot_express_are_listed(format):
    graph = write_graph(trace(lambda x: [tf.where(x > 0), tf.unique(x)[0]], floats(5)))
    message = refusal(*graph, "--to", format, output="model.mlir")
    assert "Where" in message and "Unique" in message and "depends on the data" in message
    graph = write_graph(trace(lambda x: tf.strings.length(tf.as_string(x)), floats(5)))
    assert "AsString" in refusal(*graph, "--to", format, output="model.mlir")


@FORMATS
def test_flags_of_other_formats_are_refused(format):
    graph = write_graph(trace(tf.abs, X))
    assert "--target" in refusal(*graph, "--to", format, "--target=gpu", output="model.mlir")
    assert "--to stablehlo" in refusal(*graph, output="model.mlirbc")


@FORMATS
def test_ports_are_in_the_natural_order_of_their_keys(format):
    function = tf.function(lambda **xs: {"y10": xs["x10"], "y9": -xs["x9"]})
    specs = {key: tf.TensorSpec([n], name=key) for key, n in [("x10", 10), ("x9", 9)]}
    tf.saved_model.save(tf.Module(), "model", function.get_concrete_function(**specs))
    keys = [line.split()[1] for line in write(format, "model").summary.splitlines()[1:5]]
    assert keys == ["x9", "x10", "y9", "y10"]
    text = Path("model.mlir").read_text()
    assert text.index("<9xf32>") < text.index("<10xf32>")
