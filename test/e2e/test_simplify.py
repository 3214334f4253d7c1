"""The passes of `tf-opt` that change arithmetic must not change a model's answers."""

import subprocess
from pathlib import Path

import tensorflow as tf
from harness import (
    SKERRY,
    call,
    cases,
    convert,
    draw_feeds,
    floats,
    ints,
    run_traced,
    skerry,
    trace,
    weights,
    write_graph,
)


def check_pass(flag, gone, function, *inputs):
    """Run the pass `flag`, which must remove the text `gone`, and compare by value."""
    traced, feeds = trace(function, *inputs), draw_feeds(inputs, 2)
    assert skerry("convert", *write_graph(traced), "-o", "before.mlir").returncode == 0
    flags = ["--tf-executor-to-functional-conversion", flag]
    subprocess.run([SKERRY.with_name("tf-opt"), *flags, "before.mlir", "-o=after.mlir"], check=True)
    assert gone in Path("before.mlir").read_text() and gone not in Path("after.mlir").read_text()
    convert("after.mlir").assert_gives(feeds, run_traced(traced, feeds))


def raw(op, *inputs, constants=(), **attributes):
    return f'"tf.{op}"', lambda *xs: call(op, *xs, *constants, **attributes), *inputs


@cases(
    round=('"tf.Round"', lambda x: tf.round(tf.cast(x, tf.float32) / 2), ints(40)),
    selu=raw("Selu", floats(9)),
    selu_gradient=raw("SeluGrad", floats(9), floats(9)),
    l2_loss=raw("L2Loss", floats(2, 3)),
    log_softmax=raw("LogSoftmax", floats(2, 3)),
    entropy=raw("SoftmaxCrossEntropyWithLogits", floats(2, 3), floats(2, 3, low=0, high=1)),
    sparse_entropy=raw("SparseSoftmaxCrossEntropyWithLogits", floats(4, 3), ints(4, low=0, high=3)),
    roll=raw("Roll", floats(3, 5), constants=([-1, 7, 1], [0, -1, 1])),
    band=raw("MatrixBandPart", floats(2, 4, 5), ints(low=-1, high=3), ints(low=-1, high=3)),
    to_batch=raw("SpaceToBatchND", floats(2, 3, 5, 2), constants=([2, 3], [[1, 0], [0, 1]])),
    to_space=raw("BatchToSpaceND", floats(12, 2, 2, 2), constants=([2, 3], [[1, 0], [0, 2]])),
    resize=raw("ResizeNearestNeighbor", floats(2, (3, 7), 5, 2), constants=([5, 3],)),
    fake_quant=raw("FakeQuantWithMinMaxArgs", floats(30, high=300), min=-0.5, max=254.5),
    stitch=('"tf.DynamicStitch"', lambda x: tf.dynamic_stitch([[2, 1, 0, 1]], [x]), floats(4, 2)),
    invert=(
        '"tf.InvertPermutation"',
        lambda x: tf.math.invert_permutation(tf.argsort(x)),
        floats(7),
    ),
)
def test_basic_ops(case):
    check_pass("--tf-decompose-ops", *case)


def scaled_convolution(x):
    return tf.nn.bias_add(tf.nn.conv2d(x, weights(2, 2, 3, 4), 1, "SAME"), weights(4)) * [
        1,
        2,
        3,
        4,
    ]


def columns(x, y, a, b):
    return tf.concat([x - a, y, y - b], 1)


def padded_mean(x):
    padded = tf.pad(tf.tanh(tf.transpose(x, [2, 0, 1])), [[1, 0], [0, 2], [0, 0]])
    return tf.reduce_mean(padded, [0, -1])


@cases(
    scale=("--tf-optimize", '"tf.Mul"', scaled_convolution, floats(1, 3, 3, 3)),
    unroll=(
        "--tf-unroll-batch-matmul",
        "BatchMatMul",
        tf.matmul,
        floats(2, 1, 2, 4),
        floats(3, 4, 2),
    ),
    einsum=(
        "--tf-einsum",
        '"tf.Einsum"',
        lambda x, y: tf.einsum("bij,bnkj->bkin", x, y),
        floats((2, 3), 2, 4),
        floats((2, 3), 3, 5, 4),
    ),
    columns=(
        "--canonicalize",
        "tensor<3x1xf32>, tensor<f32>",
        columns,
        floats(3, 1),
        floats(3, 1),
        floats(),
        floats(),
    ),
    transposes=(
        "--tf-move-transposes=direction=end",
        '"tf.Transpose"',
        padded_mean,
        floats(2, 3, 4),
    ),
)
def test_optimizations(case):
    check_pass(*case)
