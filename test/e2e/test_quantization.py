"""--quantize, judged by LiteRT's results on samples that calibration has not seen."""

import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import BATCH, KERNELS, cases, convert, floats, ints, refusal, weights
from quantized_model import Model

IMAGE = floats(1, 8, 8, 4)


def conv(x, channels, size=3, seed=0, name=None):
    filters = weights(size, size, x.shape[-1], channels, seed=seed) / (size * x.shape[-1] ** 0.5)
    return tf.add(tf.nn.conv2d(x, filters, 1, "SAME"), weights(channels) / 4, name)


def dense(x, units, name=None):
    return tf.add(x @ (weights(x.shape[-1], units) / x.shape[-1] ** 0.5), weights(units) / 4, name)


def network(x):
    x = tf.nn.relu6(conv(x, 128))
    x = tf.nn.relu(tf.nn.depthwise_conv2d(x, weights(3, 3, 128, 1) / 3, [1] * 4, "SAME"))
    x = conv(x, 32, 1, name="block/project")
    return dense(tf.reduce_mean(x + tf.tanh(x), [1, 2]), 40, "head")


def types_of(lite):
    return {np.dtype(tensor["dtype"]).name for tensor in lite.load().get_tensor_details()}


@cases(
    fp16=("fp16", 0.001, 0.6),
    dynamic=("dynamic", 0.02, 0.45),
    int8=("int8", 0.03, 0.55),
    int16x8=("int16x8", 0.005, 0.55),
)
def test_modes(case):
    mode, most_error, most_size = case
    model = Model(network, floats(BATCH, 8, 8, 4))
    convert(*model.graph, output="float.tflite")
    lite = model.quantize(mode)
    assert model.error(lite) < most_error
    assert Path(lite.path).stat().st_size < most_size * Path("float.tflite").stat().st_size
    reported = float(re.search(r"y0 +([\d.]+)%", lite.summary)[1]) / 100
    assert reported < 2 * model.error(lite) + 1e-4

    again = convert(
        "float.tflite", "--quantize", mode, "--calibration=samples.npz", output="again.tflite"
    )
    assert again.ops == lite.ops and model.error(again) < most_error


OPS = {
    "add": lambda x: x + x[:, :1],
    "sub": lambda x: 1 - x,
    "mul": lambda x: x * x[:, :1] * weights(4),
    "squared_difference": lambda x: tf.math.squared_difference(x, x[:, :1]),
    "maximum": lambda x: tf.maximum(x, weights(4)) + tf.minimum(x, x[:, :1]),
    "select": lambda x: tf.where(weights(8, 4) > 0, x, 3.0),
    "abs": tf.abs,
    "exp": tf.exp,
    "log": lambda x: tf.math.log(x + 3),
    "sqrt": lambda x: tf.sqrt(x + 3),
    "rsqrt": lambda x: tf.math.rsqrt(x + 3),
    "relu": lambda x: [
        tf.nn.relu(x),
        tf.nn.relu6(x),
        tf.clip_by_value(x, -1, 1),
        tf.clip_by_value(x, 0, 1),
    ],
    "leaky_relu": tf.nn.leaky_relu,
    "prelu": lambda x: tf.nn.relu(x) - weights(4) * tf.nn.relu(-x),
    "elu": tf.nn.elu,
    "gelu": tf.nn.gelu,
    "hard_swish": lambda x: x * tf.nn.relu6(x + 3) / 6,
    "logistic": lambda x: tf.sigmoid(9 * x),
    "tanh": lambda x: tf.tanh(9 * x),
    "softmax": tf.nn.softmax,
    "log_softmax": tf.nn.log_softmax,
    "l2_normalization": lambda x: tf.nn.l2_normalize(x, -1),
    "reductions": lambda x: [
        f(x, 1) for f in (tf.reduce_sum, tf.reduce_mean, tf.reduce_max, tf.reduce_min)
    ],
    "pools": lambda x: [tf.nn.max_pool2d(x, 2, 2, "SAME"), tf.nn.avg_pool2d(x, 2, 1, "SAME")],
    "resizes": lambda x: [tf.image.resize(x, [11, 12], way) for way in ("bilinear", "nearest")],
    "blocks": lambda x: [tf.nn.depth_to_space(x, 2), tf.nn.space_to_depth(x, 2)],
    "pads": lambda x: [
        tf.pad(x, [[0, 0], [1, 2]] * 2, *how) for how in (["REFLECT"], [], ["CONSTANT", 5])
    ],
    "joins": lambda x: [
        tf.concat([x, 4 * x, tf.sigmoid(x)], 1),
        tf.stack([x, x + 1]),
        tf.tile(x, [1, 2, 1, 1]),
    ],
    "parts": lambda x: [
        tf.split(x, 2, 1)[0],
        tf.unstack(x, axis=3),
        x[:, ::2],
        tf.gather(x, [3, 1], axis=2),
    ],
    "layout": lambda x: [tf.transpose(x), tf.reverse(x, [1]), tf.broadcast_to(x, [2, 8, 8, 4])],
    "top_k": lambda x: tf.math.top_k(x, 2).values,
    "matmul": lambda x: [tf.matmul(x, x, transpose_b=True), x @ weights(8, 4, 3)],
    "grouped": lambda x: tf.nn.conv2d(x, weights(3, 3, 2, 6), 1, "SAME"),
    "transposed": lambda x: (
        tf.nn.conv2d_transpose(x, weights(3, 3, 5, 4), [1, 16, 16, 5], 2) + weights(5)
    ),
    "no_kernel": lambda x: 2 * tf.sin(x + 1),
}


@pytest.mark.parametrize("function", OPS.values(), ids=OPS)
def test_ops(function):
    model = Model(function, IMAGE)
    assert model.error(model.quantize("int8")) < 0.04
    assert model.error(model.quantize("int16x8")) < 0.01


@cases(
    transposed=(
        lambda x: tf.nn.conv2d_transpose(x, weights(3, 3, 32, 4), [1, 16, 16, 32], 2),
        IMAGE,
    ),
    grouped=(lambda x: tf.nn.conv2d(x, weights(3, 3, 2, 64), 1, "SAME"), IMAGE),
    batched=(lambda x: x @ weights(8, 4, 32), IMAGE),
    embedding=(lambda x: tf.gather(weights(100, 16), x), ints(BATCH, 5, low=0, high=100)),
)
def test_dynamic_range_weights(case):
    model = Model(*case)
    lite = model.quantize("dynamic")
    assert model.error(lite) < 0.02 and "int8" in types_of(lite)
    assert lite.ops[0] != "DEQUANTIZE"


def test_float16_keeps_what_it_cannot_hold():
    large = weights(4, 64) * 1e6
    model = Model(lambda x: [x @ large, x * 1e-12], floats(2, 4))
    convert(*model.graph, "--quantize=fp16").assert_gives(model.feeds, model.answers)


def test_float16_keeps_what_it_would_round_to_zero():
    model = Model(lambda x: x @ (weights(4, 64) * 1e-9), floats(2, 4))
    assert model.error(model.quantize("fp16")) < 1e-3


TINY = np.geomspace(1e-9, 1, 128, dtype="float32")


@cases(
    factors=(lambda x: tf.tanh(x * TINY), floats(2, 128, low=-1e8, high=1e8)),
    divisors=(lambda x: x / (tf.abs(x) * TINY + TINY), floats(2, 128)),
    means=(lambda x: x - (2000 + weights(128)), floats(2, 128, low=1999, high=2001)),
)
def test_float16_keeps_the_numbers_of_channels(case):
    model = Model(*case, samples=1)
    assert model.error(model.quantize_without_samples("fp16")) < 1e-3


def test_float16_halves_a_table_of_terms():
    model = Model(lambda x: x + weights(8, 128), floats(8, 128), samples=1)
    lite = model.quantize_without_samples("fp16")
    assert "DEQUANTIZE" in lite.ops and model.error(lite) < 1e-3


FREQUENCIES = np.geomspace(1, 1e-4, 128, dtype="float32")
NUMBERS = np.arange(4096, dtype="float32")


@pytest.mark.parametrize("mode", ["fp16", "dynamic"])
@cases(
    frequencies=lambda n: tf.sin(tf.cast(n, "float32")[:, None] * FREQUENCIES),
    outer_product=lambda n: tf.cos(tf.cast(n, "float32")[:, None] @ FREQUENCIES[None]),
    angles=lambda n: tf.sin(tf.gather(NUMBERS[:, None] * FREQUENCIES[:4], n)),
    indices=lambda n: tf.cast(tf.gather(NUMBERS[::-1], n), "int32") % 2,
    compared=lambda n: tf.cast(tf.equal(tf.cast(n, "float32")[:, None], NUMBERS), "float32"),
)
def test_constants_of_angles_and_decisions_stay_exact(case, mode):
    model = Model(case, ints(9, low=3000, high=4000), samples=1)
    assert model.error(model.quantize_without_samples(mode)) < 1e-3


@cases(
    layer=lambda n: tf.sin(tf.gather(weights(64, 32), n) @ (weights(32, 64) / 16)),
    padding=lambda n: tf.cast(tf.gather(weights(64, 32), n) > 9, "float32") + 1,
)
def test_weights_before_an_angle_or_a_decision_are_quantized(case):
    model = Model(case, ints(9, low=0, high=64), samples=1)
    lite = model.quantize_without_samples("dynamic")
    assert "int8" in types_of(lite) and model.error(lite) < 0.05


@pytest.mark.parametrize("masked", [-1e4, -3])
def test_a_mask_does_not_wipe_out_its_table(masked):
    table = np.where(np.tri(64, dtype=bool), weights(64, 64), np.float32(masked))
    model = Model(lambda n: tf.nn.softmax(tf.gather(table, n)), ints(9, low=0, high=64), samples=1)
    lite = model.quantize_without_samples("dynamic")
    assert ("int8" in types_of(lite)) == (masked == -3) and model.error(lite) < 0.02


def test_float16_weights_have_a_float16_bias():
    lite = Model(lambda x: conv(x, 8), IMAGE).quantize("fp16")
    assert lite.ops == ["DEQUANTIZE", "DEQUANTIZE", "CONV_2D"]


@cases(int8=("int8", "int8"), uint8=("int8", "uint8"), int16=("int16x8", "int16"))
def test_integer_ports(case):
    mode, dtype = case
    model = Model(network, IMAGE)
    lite = model.quantize(mode, "--io-type", dtype)
    assert "float32" not in types_of(lite)
    run = lite.load().get_signature_runner()
    scale, zero = run.get_input_details()["x0"]["quantization"]
    limits = np.iinfo(dtype)
    x = np.clip(np.round(model.feeds[0]["x0"] / scale + zero), limits.min, limits.max)
    y = run(x0=x.astype(dtype))["y0"]
    scale, zero = run.get_output_details()["y0"]["quantization"]
    assert y.dtype == dtype
    np.testing.assert_allclose((y.astype(float) - zero) * scale, model.answers[0]["y0"], atol=0.1)


def test_integer_ports_beside_float_ops():
    lite = Model(lambda x: tf.sin(x), IMAGE).quantize("int8", "--io-type=int8,float32")
    assert lite.ops == ["DEQUANTIZE", "SIN"]


@pytest.mark.parametrize("name", ["head", "FULLY_CONNECTED"])
def test_keep_float(name):
    model = Model(network, IMAGE)
    lite = model.quantize("int8", "--keep-float", name)
    assert lite.ops[-2:] == ["DEQUANTIZE", "FULLY_CONNECTED"] and model.error(lite) < 0.03


def operand_types(lite, operator):
    """The element types of the input and the weights of each such operator."""
    interpreter = lite.load(KERNELS[-1])
    types = {
        each["index"]: np.dtype(each["dtype"]).name for each in interpreter.get_tensor_details()
    }
    ops = (op for op in interpreter._get_ops_details() if op["op_name"] == operator)
    return [tuple(types[index] for index in op["inputs"][:2]) for op in ops]


@pytest.mark.parametrize("mode", ["int8", "fp16"])
def test_a_layer_with_a_mode_of_its_own(mode):
    model = Model(network, IMAGE)
    lite = model.quantize(mode, "--layer", "head = dynamic", "--layer=block=float")
    assert operand_types(lite, "FULLY_CONNECTED") == [("float32", "int8")]
    usual = ("int8", "int8") if mode == "int8" else ("float32", "float32")
    assert operand_types(lite, "CONV_2D") == [usual, ("float32", "float32")]
    assert ("float16" in types_of(lite)) == (mode == "fp16")
    assert model.error(lite) < 0.03


@cases(
    no_mode=("head", "Write NAME=MODE"),
    unknown_mode=("head=int3", "is not a kind of quantization"),
    unknown_layer=("tail=fp16", "no layer is called"),
    integers_among_floats=("head=int8", "Use --quantize int8"),
)
def test_layer_modes_that_are_refused(case):
    choice, message = case
    assert message in refusal(*Model(network, IMAGE).flags("dynamic"), "--layer", choice)


def fake(x, low, high):
    return tf.quantization.fake_quant_with_min_max_vars(x, float(low), float(high))


def test_trained_ranges_need_no_samples():
    def trained(x):
        filters = tf.quantization.fake_quant_with_min_max_vars_per_channel(
            weights(3, 3, 4, 8) / 6, [-1.0] * 8, [1.0] * 8, narrow_range=True
        )
        y = fake(tf.nn.relu(tf.nn.conv2d(fake(x, -2, 2), filters, 1, "SAME")), 0, 3)
        return tf.nn.max_pool2d(y, 2, 2, "SAME")

    model = Model(trained, IMAGE)
    lite = convert(*model.graph, "--quantize=int8")
    assert lite.ops == ["QUANTIZE", "CONV_2D", "MAX_POOL_2D", "DEQUANTIZE"]
    assert model.error(lite) < 1e-3
    lite = convert(*model.graph, "--quantize=fp16")
    assert model.error(lite) < 1e-3 and "int8" in types_of(lite)


def test_an_attention_mask_does_not_swamp_the_scores():
    def attention(x, keys):
        return tf.nn.softmax(
            tf.matmul(x, x, transpose_b=True) / 4 + tf.cast(keys, "float32") * -1e9
        )

    model = Model(attention, floats(12, 4), ints(12, low=0, high=2))
    assert model.error(model.quantize("int8")) < 0.05


def test_index_arithmetic_stays_exact():
    def pick(x, place):
        return tf.gather(x, tf.cast(tf.floor(place * 1.5), "int32"))

    model = Model(pick, floats(1500), floats(20, low=0, high=1000))
    assert model.error(model.quantize("int8")) < 0.02


@cases(
    log=(lambda x: tf.math.log(x**4 + 1e-10), "LOG"),
    rsqrt=(lambda x: tf.math.rsqrt(x**4 + 1e-6), "RSQRT"),
    divisor=(lambda x: 1 / (x**4 + 1e-3), "DIV"),
)
@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_nothing_is_rounded_to_a_pole(case, mode):
    function, op = case
    model = Model(function, IMAGE)
    lite = model.quantize(mode)
    assert model.error(lite) < 0.02 and op in lite.summary.partition("left in float")[2]


@pytest.mark.parametrize("mode", ["fp16", "dynamic", "int8", "int16x8"])
def test_the_inverse_root_of_zero_is_infinite(mode):
    def masked(x):
        root = tf.math.rsqrt(tf.nn.relu(x))
        return tf.where(tf.math.is_inf(root), 0.0, tf.minimum(root, 3.0))

    model = Model(masked, IMAGE)
    assert model.error(model.quantize(mode)) < 0.02


def test_far_from_its_pole_an_op_takes_integers():
    lite = Model(lambda x: tf.math.rsqrt(x * x + 1), IMAGE).quantize("int8")
    assert "RSQRT" not in lite.summary.partition("left in float")[2]


def test_narrow_channels_are_equalized():
    spread = np.geomspace(0.02, 1, 16, dtype="float32")

    def uneven(x):
        y = tf.nn.relu(conv(x, 16) * spread)
        return tf.nn.depthwise_conv2d(y, weights(3, 3, 16, 1) / spread[:, None], [1] * 4, "SAME")

    model = Model(uneven, IMAGE)
    assert model.error(model.quantize("int8")) < 0.05


def test_layers_in_a_loop():
    def repeat(x):
        return tf.while_loop(
            lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(dense(y, 16))), (0, x)
        )[1]

    model = Model(repeat, floats(4, 16))
    lite = model.quantize("int8")
    body = lite.model.subgraphs[-1]
    assert model.error(lite) < 0.05 and any(
        t.quantization and t.quantization.scale is not None for t in body.tensors
    )


@cases(
    no_samples=(["--quantize=int8"], "--calibration"),
    unknown_mode=(["--quantize=int3"], "int16x8"),
    no_mode=(["--calibration=samples.npz"], "--quantize"),
    ports=(["--quantize=fp16", "--io-type=int8"], "int8"),
    port_width=(["--quantize=int8", "--calibration=samples.npz", "--io-type=int16"], "int16"),
    unknown_layer=(["--quantize=dynamic", "--keep-float=hed"], "'hed'"),
    missing_file=(["--quantize=int8", "--calibration=none.npz"], "none.npz"),
)
def test_refusals(case):
    flags, word = case
    assert word in refusal(*Model(network, IMAGE).graph, *flags)


def test_bad_samples_are_named():
    model = Model(network, IMAGE)
    model.samples["x0"][5, 0, 0, 0, 0] = np.nan
    np.savez("nan.npz", **model.samples)
    message = refusal(*model.graph, "--quantize=int8", "--calibration=nan.npz")
    assert "x0" in message and "5" in message and "NaN" in message


def test_a_quantized_model_is_refused():
    Model(network, IMAGE).quantize("int8")
    assert "already" in refusal("model.tflite", "--quantize=dynamic", output="twice.tflite")
