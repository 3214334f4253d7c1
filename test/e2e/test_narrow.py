"""`--narrow` lets a model of float64 compute in float32."""

import numpy as np
import pytest
import tensorflow as tf
from harness import BATCH, convert, floats, refusal, save, trace, write_graph


def test_a_model_of_float64():
    model, rng = tf.Module(), np.random.default_rng(0)
    model.kernel, model.total = tf.Variable(rng.normal(size=(40, 50))), tf.Variable(np.zeros(50))

    def serve(x):
        rows = tf.map_fn(lambda row: tf.math.erf(row / 7), x @ model.kernel)
        return {"y": model.total.assign_add(tf.reduce_mean(rows, 0))}

    traced = tf.function(serve, input_signature=[tf.TensorSpec([None, 40], tf.float64)])
    path = save(model, traced)
    assert "--narrow" in refusal(path)
    x = rng.normal(size=(3, 40)).astype(np.float32)
    answers = [{"y": np.float32(traced(x.astype(float))["y"])} for _ in range(2)]
    convert(path, "--narrow", "--verify").assert_gives([{"x": x}] * 2, answers, "serving_default")


@pytest.mark.parametrize(
    "function, cause",
    [
        (lambda x: x * np.float64(1e300) / np.float64(1e299), "too large"),
        (lambda x: tf.math.log(tf.maximum(x, np.float64(1e-100))), "too small"),
        (lambda x: tf.math.real(tf.complex(x, x) * np.complex128(1e300j)), "too large"),
        (lambda x: tf.bitcast(x, tf.int64), "other numbers"),
        (lambda x: x + tf.random.stateless_normal([2], [1, 2], dtype="float64"), "other numbers"),
    ],
)
def test_what_would_change_more_than_its_precision(function, cause):
    graph = write_graph(trace(function, floats(BATCH, 2, dtype="float64")))
    assert cause in refusal(*graph, "--narrow")


def test_the_tail_of_a_window_is_only_rounded():
    traced = trace(lambda x: x * np.float64([2, 1e-100]), floats(2, dtype="float64"))
    lite = convert(*write_graph(traced), "--narrow")
    lite.assert_gives([{"x0": np.float32([3, 4])}], [{"y0": np.float32([6, 0])}])


def test_a_complex_constant():
    traced = trace(lambda x: tf.math.real(tf.complex(x, x) * (2 + 5j)), floats(2, dtype="float64"))
    lite = convert(*write_graph(traced), "--narrow")
    lite.assert_gives([{"x0": np.float32([1, 2])}], [{"y0": np.float32([-3, -6])}])
