"""What is particular to writing TOSA: integer arithmetic, variables, and missing types."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import OpResolverType
from exchange import (
    assert_in_order,
    check_exchange,
    check_in_iree,
    run_in_tosa,
    serialize_tosa,
    write,
)
from harness import (
    BATCH,
    LENGTH,
    SKERRY,
    assert_close,
    call,
    cases,
    convert,
    draw_feeds,
    floats,
    ints,
    refusal,
    run_traced,
    save,
    trace,
    weights,
    write_graph,
)
from quantized_model import Model, dense
from tensorflow import nn

IMAGE = floats(1, 8, 9, 4)


def conv(x, channels=6, stride=1, seed=0):
    filter = weights(3, 3, x.shape[-1], channels, seed=seed) / 6
    return nn.conv2d(x, filter, stride, "SAME") + weights(channels)


def resnet(x):
    x = nn.relu(conv(x, 8))
    for channels, stride in (8, 1), (16, 2):
        y = conv(nn.relu(conv(x, channels, stride, seed=1)), channels, seed=2)
        x = nn.relu(y + (x if stride == 1 else conv(x, channels, stride, seed=3)))
    return nn.softmax(dense(tf.reshape(nn.avg_pool2d(x, 4, 4, "VALID"), [1, -1]), 10) / 8)


def find_largest_difference(lite, dtype):
    """In steps, between TOSA's reference model and LiteRT's reference kernels."""
    runner = lite.load(OpResolverType.BUILTIN_REF).get_signature_runner()
    limits, rng = np.iinfo(dtype), np.random.default_rng(0)
    feed = {
        key: rng.integers(limits.min, limits.max + 1, port["shape"], dtype)
        for key, port in sorted(runner.get_input_details().items())
    }
    write("tosa", lite.path, output="model.mlirbc")
    (y,) = run_in_tosa("model.mlirbc", list(feed.values()))
    return np.abs(y.astype(dtype).astype(int) - runner(**feed)["y0"]).max()


EXACT = {
    "convolution": (lambda x: nn.relu6(conv(x, stride=2)), IMAGE),
    "depthwise": (lambda x: nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1] * 4, "VALID"), IMAGE),
    "transposed": (lambda x: nn.conv2d_transpose(x, weights(3, 3, 2, 4), [1, 16, 18, 2], 2), IMAGE),
    "add": (lambda x, y: nn.relu(x + y), IMAGE, floats(4, low=0, high=9)),
    "subtract": (tf.subtract, IMAGE, IMAGE),
    "multiply": (tf.multiply, IMAGE, floats(9, 1)),
    "average": (lambda x: nn.avg_pool2d(x, 3, 2, "SAME"), IMAGE),
    "maximum": (lambda x: nn.max_pool2d(x, 3, 2, "SAME"), IMAGE),
    "moves": (
        lambda x: tf.pad(tf.transpose(x, [0, 2, 1, 3]), [[0, 0], [1, 2], [0, 1], [0, 0]]),
        IMAGE,
    ),
    "mean": (lambda x: tf.reduce_mean(x, [1, 2]), floats(1, 3, 2, 2000)),
    "dense": (lambda x: dense(x, 400) + weights(400), floats(70, 30)),
    "product": (tf.matmul, floats(2, 90, 20), floats(2, 20, 90)),
}


@cases(**EXACT)
def test_int8_gives_the_integers_of_the_reference_kernels(case):
    assert find_largest_difference(Model(*case).quantize("int8", "--io-type=int8"), "int8") == 0


@cases(
    softmax=(nn.softmax, floats(9, 30, low=-6, high=6)),
    logistic=(tf.sigmoid, IMAGE),
    leaky=(nn.leaky_relu, IMAGE),
    resize=(lambda x: tf.image.resize(x, [11, 5]), IMAGE),
)
def test_other_int8_ops_are_within_one_step(case):
    assert find_largest_difference(Model(*case).quantize("int8", "--io-type=int8"), "int8") <= 1


def test_uint8_ports_keep_their_bits():
    lite = Model(conv, IMAGE).quantize("int8", "--io-type=uint8")
    assert find_largest_difference(lite, "uint8") == 0


@cases(**{name: EXACT[name] for name in ["convolution", "add", "multiply", "dense", "product"]})
def test_int16_is_within_one_step(case):
    lite = Model(*case).quantize("int16x8", "--io-type=int16")
    assert find_largest_difference(lite, "int16") <= 1


def test_vela_compiles_a_quantized_resnet():
    model = Model(resnet, floats(1, 8, 8, 3))
    write("tosa", *model.flags("int8"), "--io-type=int8", output="model.mlirbc")
    command = [Path(sys.executable).with_name("vela"), serialize_tosa("model.mlirbc")]
    done = subprocess.run(
        [*command, "--accelerator-config=ethos-u85-256"], capture_output=True, text=True
    )
    assert done.returncode == 0 and "CPU operators = 0" in done.stdout, done.stdout + done.stderr


def test_quantized_layers_between_float_ports():
    model = Model(resnet, floats(1, 8, 8, 3))
    write("tosa", *model.flags("int8"))
    assert '"tosa.rescale"' in Path("model.mlir").read_text()
    assert_in_order(
        run_in_tosa("model.mlir", list(model.feeds[0].values())), model.answers[0], tolerance=0.05
    )


def test_variables_stay_inside_if_tosa_has_their_type():
    module = tf.Module()
    module.total, module.calls = tf.Variable(weights(3)), tf.Variable(2)

    @tf.function(input_signature=[tf.TensorSpec([3], name="x")])
    def add(x):
        return {"y": module.total.assign_add(x) * tf.cast(module.calls.assign_add(1), "float32")}

    summary = write("tosa", save(module, add)).summary
    assert summary.count("as a further input and output") == 1
    assert '"tosa.variable_write"' in Path("model.mlir").read_text()
    y, calls = run_in_tosa("model.mlir", [weights(3, seed=1), np.int32(2)], output_count=2)
    assert_close({"y": y}, add(weights(3, seed=1)))
    assert calls == 3


def test_a_dynamic_batch_becomes_one_and_other_sizes_need_input():
    assert "batch" in write("tosa", *write_graph(trace(tf.abs, floats(BATCH, 3)))).summary
    graph = write_graph(trace(tf.abs, floats(1, LENGTH)))
    assert "--input x0=" in refusal(*graph, "--to=tosa", output="other.mlir")


@cases(
    product=(lambda x: tf.cast(x, "int64") * tf.cast(x, "int64"), "int64"),
    constant=(lambda x: tf.cast(x, "int64") + (1 << 40), "int64"),
    double=(lambda x: tf.cast(x, "float64"), "float64"),
)
def test_what_needs_64_bits_is_refused(case):
    function, cause = case
    assert cause in refusal(
        *write_graph(trace(function, ints(3))), "--to=tosa", output="model.mlir"
    )


def test_iree_runs_it():
    def model(x):
        return nn.softmax(dense(tf.reduce_mean(nn.relu(conv(x)), [1, 2])))

    check_in_iree("tosa", model, IMAGE, "model.mlirbc")


@pytest.mark.parametrize("dialect", ["tf", "tfl"])
def test_the_drop_in_flags_give_the_same_values(dialect):
    x = floats(1, 8, 8, 3)
    traced, (feed,) = trace(resnet, x), draw_feeds([x], 1)
    graph = write_graph(traced)
    convert(*(graph if dialect == "tf" else [convert(*graph).path]), output="source.mlir")
    flags = [
        f"-{dialect}-to-tosa-pipeline",
        "-tf-strip-saved-module-metadata",
        "-mlir-print-op-generic",
    ]
    subprocess.run(
        [SKERRY.with_name("tf-opt"), "source.mlir", *flags, "-o", "tosa.mlir"], check=True
    )
    assert_in_order(run_in_tosa("tosa.mlir", list(feed.values())), *run_traced(traced, [feed]))


@cases(
    half_by_epsilon=(lambda x: x / np.float16(1e-5), floats(8, low=0, high=0.01, dtype="float16")),
    remainder_by_infinity=(lambda x: call("Mod", x, np.float32([np.inf, 0.75])), floats(4, 2)),
)
def test_extreme_divisor(case):
    check_exchange("tosa", *case)
