import pytest
import tensorflow as tf
from harness import BATCH, LENGTH, bools, cases, check, check_op, floats, ints, weights

X, ANY = floats(BATCH, 3, 4), floats(BATCH, LENGTH, 4)


@cases(
    sizes=(lambda x: (tf.shape(x, tf.int64), tf.size(x), tf.rank(x), *tf.shape_n([x, -x])), ANY),
    reshape=(lambda x: tf.reshape(x, [tf.shape(x)[0], -1, 2]), ANY),
    reshape_by_input=(lambda x, n: tf.reshape(x, [n, -1]), floats(12), ints(low=1, high=5)),
    reshape_swaps_open_sizes=(lambda x: tf.reshape(x, tf.gather(tf.shape(x), [1, 0, 2])), ANY),
    unit_axes=(lambda x: tf.squeeze(x[:, None, :, None], [1]), ANY),
    transpose=(lambda x: tf.transpose(x, [2, 0, 1]), ANY),
    broadcast=(lambda x: tf.broadcast_to(x[:, :1], tf.shape(x)), ANY),
    fill=(lambda x: tf.fill(tf.shape(x), 2.5), ANY),
    range=(lambda x: (tf.range(tf.shape(x)[1]), tf.range(1.0, x[0, 0, 0] + 4, 0.3)), ANY),
    one_hot=(lambda x: tf.one_hot(x, 4, 2.0, -1.0, axis=1), ints(BATCH, 3, low=-1, high=5)),
    concat=(lambda x: tf.concat([x, x[:, :0], -x], -2), X),
    concat_with_constant=(lambda x: tf.concat([x, weights(2, 3, 4)], 0), X),
    pack=(lambda x: (tf.stack([x, -x], -1), tf.stack([x], 1)), ANY),
    pack_of_booleans=(lambda x: tf.stack([x, ~x]), bools(5)),
    tile=(lambda x: tf.tile(x, [2, 1, 3]), ANY),
    pad=(lambda x: tf.pad(x, [[1, 0], [0, 2], [0, 0]]), ANY),
    pad_with_value=(lambda x: tf.pad(x, [[1, 0], [0, 2], [1, 1]], constant_values=-3), X),
    reflect=(lambda x: tf.pad(x, [[0, 0], [1, 2], [3, 0]], "REFLECT"), X),
    symmetric=(lambda x: tf.pad(x, [[0, 0], [1, 3], [4, 0]], "SYMMETRIC"), X),
)
def test_op(case):
    check_op(*case)


@pytest.mark.parametrize("dtype", ["float32", "int32", "int64"])
@pytest.mark.parametrize("name", ["sum", "mean", "prod", "max", "min"])
def test_reduction(name, dtype):
    reduce = getattr(tf, f"reduce_{name}")
    x = floats(BATCH, 2, 3, dtype=dtype)
    check_op(lambda x: (reduce(x, [0, -1]), reduce(x, 1, True), reduce(x), reduce(x, [])), x)


@cases(
    any_and_all=(lambda x: (tf.reduce_any(x, 0), tf.reduce_all(x, 1)), bools(BATCH, 2)),
    axis_as_input=(lambda x, n: tf.reduce_sum(x, n), floats(2, 3), ints(low=0, high=2)),
    arg_max_and_min=(lambda x: (tf.argmax(x, 1), tf.argmin(x, -1, tf.int32)), ANY),
    cumsum=(lambda x: (tf.cumsum(x, 1), tf.cumsum(x, -1, exclusive=True, reverse=True)), ANY),
    top_k=(lambda x: tuple(tf.math.top_k(x, 3)), ANY),
)
def test_other_reduction(case):
    check_op(*case)


def test_shape_arithmetic_for_one_open_size_leaves_no_ops():
    def flatten_twice(x):
        return tf.reshape(tf.reshape(x, [tf.reduce_prod(tf.shape(x)[:2]), 4]), [tf.shape(x)[0], -1])

    assert check(flatten_twice, X).ops == ["RESHAPE"]
