"""The widths and scales of weights, biases and activations: as trained, or as asked for."""

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from harness import BATCH, OP_NAMES, cases, convert, floats, refusal, weights
from quantized_model import Model, left_in_float

TYPES = schema.TensorType
IMAGE = floats(BATCH, 6, 6, 3, low=-1, high=1)
ONE_IMAGE = floats(1, 6, 6, 3, low=-1, high=1)
LAYERS = {
    "FULLY_CONNECTED": (lambda x, w: tf.reshape(x[:, :5, :5], [-1, 75]) @ w, (75, 15)),
    "CONV_2D": (lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"), (3, 3, 3, 5)),
    "DEPTHWISE_CONV_2D": (lambda x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME"), (3, 3, 3, 1)),
    "TRANSPOSE_CONV": (
        lambda x, w: tf.nn.conv2d_transpose(x, w, [tf.shape(x)[0], 12, 12, 4], 2, "SAME"),
        (3, 3, 4, 3),
    ),
}


def fake(x, low, high, bits=8, narrow=False):
    return tf.quantization.fake_quant_with_min_max_vars(x, float(low), float(high), bits, narrow)


def operands(lite, name):
    """The tensors that the first operator of that name takes."""
    model = lite.model
    graph = model.subgraphs[0]
    for op in graph.operators:
        if OP_NAMES[model.operatorCodes[op.opcodeIndex].builtinCode] == name:
            return [graph.tensors[index] for index in op.inputs if index >= 0]
    raise AssertionError(f"no {name} in {lite.ops}")


def trained(name, round_weights, bits=8):
    layer, shape = LAYERS[name]

    def call(x):
        y = layer(fake(x, -1, 1, bits), round_weights(weights(*shape) / 5))
        return fake(tf.nn.relu(y + 0.1), 0, 2, bits)

    return Model(call, IMAGE, samples=8)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("name", LAYERS)
def test_weights_trained_in_4_bits(name, bits):
    model = trained(name, lambda w: fake(w, -0.35, 0.35, 4, narrow=True), bits)
    lite = convert(*model.graph, "--quantize=int8")
    has_kernel = name != "TRANSPOSE_CONV" and (name, bits) != ("DEPTHWISE_CONV_2D", 16)
    assert operands(lite, name)[1].type == (TYPES.INT4 if has_kernel else TYPES.INT8)
    assert not left_in_float(lite) and model.error(lite) < (0.01 if bits == 8 else 1e-4)


@pytest.mark.parametrize("name", LAYERS)
def test_a_model_of_which_only_the_weights_were_trained(name):
    layer, shape = LAYERS[name]
    model = Model(lambda x: layer(x, fake(weights(*shape) / 5, -0.4, 0.35, 4)), IMAGE, samples=1)
    lite = convert(*model.graph, "--quantize=int8")
    assert operands(lite, "DEQUANTIZE")[0].type == TYPES.INT4 and model.error(lite) < 1e-5


def by_channel(w):
    limits = np.linspace(0.1, 0.5, w.shape[-1], dtype="float32")
    return tf.quantization.fake_quant_with_min_max_vars_per_channel(w, -limits, limits, 4, True)


@cases(
    all_sixteen_levels=(lambda w: fake(w, -0.4, 0.35, 4), TYPES.INT4),
    two_bits=(lambda w: fake(w, -0.2, 0.2, 2, narrow=True), TYPES.INT4),
    by_channel=(by_channel, TYPES.INT4),
    pruned_channel=(lambda w: fake(w * np.float32([0, 1, 1, 1, 1]), -0.4, 0.35, 4), TYPES.INT4),
    lopsided=(lambda w: fake(w, -0.1, 0.4, 4), TYPES.INT8),
    six_bits=(lambda w: fake(w, -0.4, 0.4, 6, narrow=True), TYPES.INT8),
)
def test_trained_weights_are_stored_exactly(case):
    model = trained("CONV_2D", case[0], bits=16)
    for lite in convert(*model.graph, "--quantize=int16x8"), model.quantize("int16x8"):
        assert operands(lite, "CONV_2D")[1].type == case[1] and model.error(lite) < 1e-4


@cases(
    wide=((-2, 2, 16, True), TYPES.INT16),
    wide_and_lopsided=((-0.25, 1, 16), TYPES.INT16),
    twelve_bits=((-1, 0.5, 12), TYPES.INT16),
    four_bits=((-0.3, 0.6, 4), TYPES.INT8),
    narrow=((-1, 1, 8, True), TYPES.INT8),
)
def test_activations_keep_their_trained_steps_and_bounds(case):
    settings, stored = case
    kernel = weights(16, 16) / 4

    def call(x):
        y = fake(fake(x, -2, 2) @ fake(kernel, -1, 1, narrow=True), *settings)
        return tf.concat([y, y[:, ::-1]], 1)

    model = Model(call, floats(BATCH, 16))
    lite = convert(*model.graph, "--quantize=int8", "--prefer-integers")
    assert operands(lite, "FULLY_CONNECTED")[0].type == stored
    assert not left_in_float(lite) and model.error(lite) < 2e-3


@cases(
    returned_as_well=lambda x: (x, fake(x, 0, 0.5)),
    average=lambda x: fake(tf.nn.avg_pool2d(x * 4, 3, 3, "VALID"), -1, 1),
    resize=lambda x: fake(tf.image.resize(x, (13, 13)), 0, 0.5),
    resize_of_integers=lambda x: fake(tf.image.resize(fake(x, -1, 1), (13, 13)), -0.25, 0.5),
    second_user=lambda x: (fake(tf.reshape(x, [-1]), 0, 0.5), fake(x + 1, -4, 4)),
    split=lambda x: [fake(y, -n, n) for y, n in zip(tf.split(x, 2, 1), (0.25, 1), strict=True)],
    other_operand=lambda x: tf.concat([fake(x, 0, 0.5), tf.sin(x)], 1),
)
def test_a_trained_range_clamps_no_other_value(case):
    model = Model(case, ONE_IMAGE, samples=1)
    assert model.error(model.quantize_without_samples("int8")) < 0.02


@pytest.mark.parametrize("bits", [3, 4, 5, 6])
def test_zero_between_two_steps_gets_the_trained_one(bits):
    def model(x):
        return tf.quantization.fake_quant_with_min_max_args(x * 2, -1, 1, num_bits=bits)

    model = Model(model, ONE_IMAGE, samples=1)
    assert model.error(model.quantize_without_samples("int8")) < 1e-3


@cases(
    sigmoid=(lambda x: tf.math.log(tf.sigmoid(x) + 1e-7), "LOGISTIC", True),
    log_softmax=(tf.nn.log_softmax, "LOG_SOFTMAX", True),
    last_sigmoid=(tf.sigmoid, "LOGISTIC", False),
)
def test_small_probabilities_reach_a_logarithm(case):
    function, op, stays_float = case
    model = Model(lambda x: function(fake(x * 12, -12, 13)), ONE_IMAGE, samples=1)
    lite = model.quantize_without_samples("int8")
    assert (op in left_in_float(lite)) == stays_float and model.error(lite) < 0.01


def test_a_trained_range_spreads_back_through_a_maximum():
    model = Model(lambda x: fake(tf.nn.max_pool2d(x, 2, 2, "VALID"), 0, 0.5), ONE_IMAGE, samples=1)
    lite = model.quantize_without_samples("int8")
    assert lite.ops == ["QUANTIZE", "MAX_POOL_2D", "DEQUANTIZE"] and model.error(lite) < 0.01


UPPER = np.triu(np.ones([6, 3], bool), 1)


@cases(
    selected=lambda x: tf.exp(tf.where(UPPER, -1e9, x)),
    padded=lambda x: tf.exp(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], constant_values=-1e9)),
    bounded=lambda x: tf.minimum(x, 1e4),
    added=lambda x: tf.exp(fake(x + np.float32(UPPER * -1e4 + weights(6, 3)), -20, 24)),
)
def test_a_huge_constant_does_not_swamp_trained_steps(case):
    model = Model(lambda x: case(fake(x, -1, 1)), IMAGE, samples=1)
    assert model.error(model.quantize_without_samples("int8")) < 0.02


def test_a_modest_constant_joins_trained_steps():
    model = Model(lambda x: tf.where(UPPER, -1.5, fake(x, -1, 1)), IMAGE, samples=1)
    lite = model.quantize_without_samples("int8")
    assert not left_in_float(lite) and model.error(lite) < 0.02


def network(x):
    x = tf.nn.relu(tf.nn.conv2d(x, weights(3, 3, 3, 128) / 5, 1, "SAME"))
    x = tf.nn.relu(tf.nn.depthwise_conv2d(x, weights(3, 3, 128, 1) / 3, [1] * 4, "SAME"))
    return tf.reduce_max(x, [1, 2]) @ weights(128, 16) + weights(16)


@pytest.mark.parametrize("mode", ["dynamic", "int8", "int16x8"])
@cases(all=("all", [1, 1, 1]), dense=("dense", [128, 128, 1]))
def test_one_scale_for_a_layers_weights(mode, case):
    layers, counts = case
    model = Model(network, IMAGE)
    lite = model.quantize(mode, f"--per-tensor={layers}")
    stored = [operands(lite, name)[1] for name in ("CONV_2D", "FULLY_CONNECTED")]
    is_dequantized = mode == "dynamic"
    depthwise = ("DEQUANTIZE", 0) if is_dequantized else ("DEPTHWISE_CONV_2D", 1)
    stored.insert(1, operands(lite, depthwise[0])[depthwise[1]])
    assert [len(tensor.quantization.scale) for tensor in stored] == counts
    assert model.error(lite) < 0.04


@pytest.mark.parametrize("mode", ["dynamic", "int8", "int16x8"])
@cases(
    grouped=lambda x: tf.nn.conv2d(x, weights(3, 3, 8, 32), 1, "SAME"),
    dilated=lambda x: tf.nn.conv2d(x, weights(3, 3, 16, 32), 1, "SAME", dilations=2),
    transposed=lambda x: tf.nn.conv2d_transpose(x, weights(3, 3, 8, 16), [2, 12, 12, 8], 2) + 1,
)
def test_other_convolutions_with_one_scale(mode, case):
    model = Model(case, floats(2, 6, 6, 16), samples=8)
    flags = [] if mode == "dynamic" else ["--bias-type=int32"]
    assert model.error(model.quantize(mode, "--per-tensor=all", *flags)) < 0.03


def test_biases_of_32_bits_with_int16():
    model = Model(network, IMAGE)
    lite = model.quantize("int16x8", "--bias-type=int32")
    names = "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"
    types = [operands(lite, name)[2].type for name in names]
    assert types == [TYPES.INT32, TYPES.INT64, TYPES.INT32]  # the depthwise kernel takes no other
    assert model.error(lite) < 0.01


def test_a_sum_that_overflows_32_bits_is_not_computed_in_them():
    model = Model(lambda x: x @ np.ones([4096, 4], "float32"), floats(2, 4096, low=1))
    assert model.error(model.quantize("int16x8", "--bias-type=int32")) < 0.01


@cases(
    per_tensor=(["--quantize=fp16", "--per-tensor=all"], "no effect"),
    group=(["--quantize=dynamic", "--per-tensor=conv"], "all or dense"),
    wide_bias=(["--quantize=int8", "--bias-type=int64"], "int16x8"),
)
def test_flags_that_do_not_fit(case):
    assert case[1] in refusal(*Model(tf.tanh, IMAGE, samples=1).graph, *case[0])
