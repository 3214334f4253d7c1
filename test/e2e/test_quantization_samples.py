"""Samples run on several cores at once, and large models run again on only some of them."""

import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import floats, ints, refusal, weights
from quantized_model import Model, dense


def convolve_twice(x):
    x = tf.nn.relu(tf.nn.conv2d(x, weights(3, 3, 8, 24, seed=1) / 8, 1, "SAME"))
    return dense(tf.nn.depthwise_conv2d(x, weights(3, 3, 24, 1, seed=2), [1] * 4, "SAME"))


def share_weights(x):
    for _ in range(3):
        x = tf.tanh(dense(x, 8))
    return x


@pytest.mark.parametrize("function", [convolve_twice, share_weights])
@pytest.mark.parametrize("mode", ["int8", "int4"])
def test_the_file_is_the_same_on_one_core_and_on_all(function, mode):
    model = Model(function, floats(1, 12, 12, 8), samples=70)
    model.quantize(mode)
    on_all, cores = Path("model.tflite").read_bytes(), os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        model.quantize(mode)
    finally:
        os.sched_setaffinity(0, cores)
    assert Path("model.tflite").read_bytes() == on_all


def test_the_first_sample_that_fails_is_named():
    model = Model(lambda ids: dense(tf.gather(weights(10, 16), ids)), ints(4, low=0, high=9))
    (ids,) = model.samples.values()
    ids[[11, 12, 20], 0] = 10
    np.savez("samples.npz", **model.samples)
    assert "sample 11:" in refusal(*model.flags("int8"))


@pytest.mark.parametrize("loud", [37, 38])
def test_a_large_model_takes_its_extremes_from_every_sample(loud):
    def call(x):
        wide = tf.nn.conv2d(x, weights(1, 1, 1, 256), 1, "SAME")
        return tf.reduce_mean(tf.nn.relu(wide), [1, 2])

    model = Model(call, floats(1, 128, 128, 1), samples=100)
    quiet = model.quantize("int16x8", "--io-type=int16").load().get_output_details()[0]
    (pictures,) = model.samples.values()
    pictures[loud] *= 50
    np.savez("samples.npz", **model.samples)
    louder = model.quantize("int16x8", "--io-type=int16").load().get_output_details()[0]
    assert louder["quantization"][0] > 10 * quiet["quantization"][0]
