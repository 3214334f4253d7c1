"""Seeded damage to a file of each format ends in a result or an error, never in a crash."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import convert, floats, save, skerry, trace, weights, write_graph

TRIALS = 60
EXTREMES = [0, 1, 2, 3, -1, 255, 2**31 - 1, -(2**31), 2**63 - 1]


def network(x):
    y = tf.nn.max_pool2d(tf.nn.conv2d(x, weights(2, 2, 2, 2), 1, "SAME"), 2, 2, "VALID")
    return tf.cond(tf.reduce_sum(y) > 0, lambda: y[..., 1:], lambda: tf.nn.softmax(y)[..., :1])


def damage(whole, is_text, rng):
    if is_text:  # a changed number still parses, and so gets further than a changed byte
        number = rng.choice(list(re.finditer(rb"(?<=[ x<\[])\d+", whole)))
        return whole[: number.start()] + b"%d" % rng.choice(EXTREMES) + whole[number.end() :]
    at = rng.randrange(len(whole))
    return whole[:at] + bytes([rng.choice(EXTREMES) & 0xFF]) + whole[at + 1 :]


def assert_survives_damage(file, *commands):
    file, rng = Path(file), random.Random(0)
    whole = file.read_bytes()
    for trial in range(TRIALS):
        file.write_bytes(damage(whole, file.suffix in (".pbtxt", ".mlir"), rng))
        for command in commands:
            assert skerry(*command).returncode in (0, 1), (trial, command)


def uses_of(model, feed="in.npy"):
    return ["convert", model, "-o", "out.tflite"], ["run", model, "--feed", feed, "-o", "out.npz"]


@pytest.fixture
def graph():
    np.save("in.npy", weights(1, 4, 4, 2))
    return write_graph(trace(network, floats(1, 4, 4, 2)), "graph.pb")


@pytest.mark.parametrize("name", ["model.pb", "model.pbtxt", "model.mlir", "model.tflite"])
def test_model_file(graph, name):
    assert_survives_damage(convert(*graph, output=name).path, *uses_of(name))


def test_quantized_file(graph):
    np.savez("samples.npz", x0=weights(3, 1, 4, 4, 2))
    model = convert(*graph, "--quantize", "int8", "--calibration", "samples.npz").path
    assert_survives_damage(model, *uses_of(model))


@pytest.mark.parametrize("part", ["saved_model.pb", "variables/variables.index"])
def test_saved_model(part):
    np.save("in.npy", weights(2))
    module = tf.Module()
    module.w = tf.Variable(weights(2))
    model = save(module, trace(lambda x: x * module.w, floats(2)))
    assert_survives_damage(Path(model, part), *uses_of(model))


@pytest.mark.parametrize("feed", ["in.npy", "in.npz"])
def test_feed(graph, feed):
    np.savez_compressed("in.npz", x0=np.load("in.npy"))
    assert_survives_damage(feed, uses_of(convert(*graph).path, feed)[1])
