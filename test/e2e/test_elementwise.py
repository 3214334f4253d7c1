import numpy as np
import pytest
import tensorflow as tf
from harness import BATCH, bools, call, cases, check, check_op, floats, ints, weights

X, POSITIVE = floats(BATCH, 5, low=-7, high=7), floats(5, low=0.2, high=4)
raw = tf.raw_ops


@pytest.mark.parametrize(
    "op",
    """Abs Neg Sign Ceil Floor Round Rint Square Exp Sin Cos Relu Relu6 Elu Sigmoid Tanh Softsign
    Softmax LogSoftmax LeakyRelu ZerosLike OnesLike""".split(),
)
def test_unary(op):
    check_op(lambda x: call(op, x), X)


@pytest.mark.parametrize("op", ["Sqrt", "Rsqrt", "Log", "Reciprocal", "Inv"])
def test_unary_on_positive_numbers(op):
    check_op(lambda x: call(op, x), POSITIVE)


BINARY = """AddV2 Sub Mul Div FloorDiv FloorMod Maximum Minimum SquaredDifference Equal NotEqual
    Less LessEqual Greater GreaterEqual""".split()


@pytest.mark.parametrize("op", [*BINARY, "RealDiv", "DivNoNan", "MulNoNan"])
def test_binary(op):
    check_op(lambda x, y: call(op, x, y), floats(BATCH, 2, 1), POSITIVE)


@pytest.mark.parametrize("op", [*BINARY, "TruncateDiv"])
def test_binary_on_integers(op):
    check_op(lambda x, y: (call(op, x, y), call(op, x, -y)), ints(4, 1), ints(5, low=1))


@pytest.mark.parametrize("op", BINARY)
def test_broadcast_beyond_the_kernels_ranks(op):
    check(
        lambda x, y: call(op, x, y), floats(BATCH, 2, 1, 2, 2, 1, 3), floats(2, 1, 1, 2, 1, low=1)
    )


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "float16"])
def test_types_that_the_kernels_lack(dtype):
    x = ints(20, low=0, high=127, dtype=dtype)
    check_op(lambda x, y: (x + y, x * y, x - y, x < y, tf.maximum(x, y)), x, x)


@pytest.mark.parametrize("dtype", "bool int8 uint8 int16 int32 int64 float16 float64".split())
def test_cast(dtype):
    check_op(lambda x: tf.cast(tf.cast(x, dtype), tf.float32), floats(30, low=-100, high=100))


@cases(
    halves_round_to_even=(lambda x: tf.round(tf.cast(x, tf.float32) / 2), ints(20)),
    power=(tf.pow, POSITIVE, X),
    constant_powers=(lambda x: [x**n for n in (1.0, 2.0, 3.0, 0.5, -1.0, 1.5)], POSITIVE),
    constant_base=(lambda x: 2.0**x, X),
    exponent_that_broadcasts=(lambda x: x ** tf.fill([2, 5], 2.0), POSITIVE),
    zero_divisors=(
        lambda x: (tf.math.divide_no_nan(x, [0.0, 2]), tf.tanh(x // [0.0, 2])),
        floats(2),
    ),
    zero_times_infinity=(lambda x: tf.math.multiply_no_nan(x * np.inf, [0.0, 0]), floats(2)),
    add_n=(lambda x, y: tf.add_n([x, y, x]), X, X),
    clip=(lambda x: raw.ClipByValue(t=x, clip_value_min=-0.5, clip_value_max=1.5), X),
    integer_relu=(lambda x: (tf.nn.relu(x), tf.nn.relu6(x)), ints(20)),
    logic=(lambda x, y: (x & y, x | y, ~x), bools(BATCH, 5), bools(5)),
    select=(tf.where, bools(BATCH, 1), X, floats()),
    select_rows=(lambda c, x: raw.Select(condition=c, x=x, y=-x), bools(3), floats(3, 3)),
    select_all=(lambda c, x: raw.Select(condition=c, x=x, y=-x), bools(), floats(3, 3)),
    bias=(lambda x: tf.nn.bias_add(x, weights(3), "NCHW"), floats(BATCH, 3, 3, 3)),
    checks=(lambda x: tf.stop_gradient(tf.debugging.check_numerics(x, "")), X),
)
def test_op(case):
    check_op(*case)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("training", [False, True])
def test_batch_norm(layout, training):
    moments = (None, None) if training else (weights(3, seed=1), weights(3, seed=2) ** 2)
    norm = tf.compat.v1.nn.fused_batch_norm
    check_op(
        lambda x: norm(x, weights(3), weights(3, seed=3), *moments, 0.01, layout, training)[0],
        floats(BATCH, 3, 3, 3),
    )
