"""`skerry verify` and `convert --verify`."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import BATCH, cases, convert, floats, ints, save, skerry, trace, weights, write_graph


def layers(scale=2.0):
    def apply(x):
        hidden = tf.nn.relu(tf.matmul(x, weights(5, 7), name="first") + weights(7))
        return tf.tanh(tf.multiply(tf.sin(hidden), scale, name="scaled")), hidden

    return trace(apply, floats(BATCH, 5))


def verify_against(traced, candidate, *flags):
    graph, *ports = write_graph(traced, "reference.pb")
    return skerry("verify", graph, candidate, *ports, *flags)


def test_passes_a_right_conversion():
    summary = convert(*write_graph(layers()), "--verify").summary
    assert "agrees   y0" in summary and "verified in 4 runs" in summary
    assert verify_against(layers(), "model.tflite").returncode == 0


def test_names_the_first_node_that_differs():
    convert(*write_graph(layers(scale=2.1)))
    done = verify_against(layers(), "model.tflite")
    assert done.returncode == 1
    assert "DIFFERS  y0" in done.stdout and "agrees   y1" in done.stdout
    assert "node 'scaled' (Mul" in done.stderr
    assert verify_against(layers(), "model.tflite", "--tolerance", "0.2").returncode == 0


def test_catches_a_mistake_of_tensorflows_converter():
    """It turns a norm over the whole tensor into the builtin that norms each row."""
    module = tf.Module()
    module.call = tf.function(lambda x: tf.sin(tf.math.l2_normalize(tf.cos(x), name="norm")))
    save(module, module.call.get_concrete_function(tf.TensorSpec([3, 4])))
    Path("theirs.tflite").write_bytes(tf.lite.TFLiteConverter.from_saved_model("model").convert())
    done = skerry("verify", "model", "theirs.tflite")
    assert done.returncode == 1
    assert "node 'norm'" in done.stderr and "tfl.l2_normalization" in done.stderr
    convert("model", "--verify")


def test_tries_two_sizes():
    convert(*write_graph(trace(lambda x: x[:2], floats(BATCH, 5))))
    done = verify_against(trace(lambda x: x, floats(BATCH, 5)), "model.tflite")
    assert "float32[2,5] instead of float32[3,5]" in done.stdout


@cases(
    one=(lambda x: x[::-1][1:][::-1], lambda x: x[: tf.maximum(1, tf.shape(x)[0] - 1)], "[1,5]"),
    empty=(lambda x: tf.shape(x)[0], lambda x: tf.maximum(1, tf.shape(x)[0]), "[0,5]"),
)
def test_tries_the_smallest_sizes(case):
    right, wrong, shape = case
    convert(*write_graph(trace(wrong, floats(BATCH, 5))))
    done = verify_against(trace(right, floats(BATCH, 5)), "model.tflite")
    assert f"differ on seeded inputs {shape}" in done.stderr


def test_leaves_out_sizes_that_the_reference_refuses():
    second_row = write_graph(trace(lambda x: x[1], floats(BATCH, 5)))
    assert "verified in 2 runs" in convert(*second_row, "--verify").summary


def large_among(count, value):
    return np.float32([value] * count + [0] * (256 - count))


@pytest.mark.parametrize("flags", [[], ["--quantize", "fp16"]], ids=["float", "fp16"])
@cases(
    one_mask=lambda x: x + large_among(1, -1e9),
    nearly_all_masked=lambda x: x + large_among(250, -1e4),
    two_masks=lambda x: x + large_among(240, -1e4) + large_among(120, -1e9),
    huge_channels=lambda x: x * (1 + large_among(128, 2**15)),
    infinity=lambda x: x + large_among(200, -np.inf),
    nan=lambda x: x + large_among(200, np.nan),
)
def test_large_elements_hide_no_error(case, flags):
    def scaled(factor):
        return trace(lambda x: case(x * np.float32([1] * 250 + [factor] * 6)), floats(256))

    convert(*write_graph(scaled(1)), *flags, "--verify")
    convert(*write_graph(scaled(-1 if flags else 1.05)), *flags)
    assert "DIFFERS" in verify_against(scaled(1), "model.tflite").stdout


@pytest.mark.parametrize("mode", ["fp16", "dynamic", "int8", "int16x8"])
def test_no_quantization_excuses_a_scale_that_is_a_fifth_off(mode):
    def dense(scale):
        return trace(lambda x: x @ (weights(64, 64) * scale), floats(4, 64))

    np.save("data.npy", weights(9, 4, 64))
    flags = "--quantize", mode, "--calibration", "data.npy"
    convert(*write_graph(dense(1)), *flags, "--verify")
    convert(*write_graph(dense(1.2)), *flags)
    assert "DIFFERS" in verify_against(dense(1), "model.tflite").stdout
    assert verify_against(dense(1), "model.tflite", "--tolerance", "0.25").returncode == 0


def test_an_output_that_is_nearly_all_zeros_is_not_judged_by_the_rest():
    """Rounding the weight to 1 takes away a fifth of what passes the ReLU."""
    scale, bias = np.float32([1.0004] * 20_000), np.float32([-0.998] + [-9] * 19_999)
    np.save("data.npy", np.ones([1, 1], "float32"))
    graph = write_graph(trace(lambda x: tf.nn.relu(x * scale + bias), floats(1)))
    convert(*graph, "--quantize", "fp16", "--data", "data.npy")


def test_a_quantized_output_near_zero_is_no_mismatch():
    np.save("data.npy", np.float32([[-3], [1e-3], [2], [3]]))
    graph = write_graph(trace(lambda x: x * 1.5, floats(1)))
    convert(*graph, "--quantize", "int8", "--calibration", "data.npy", "--verify")


def test_compares_state_from_one_call_to_the_next():
    def counter(path, counts):
        module = tf.Module()
        module.total = tf.Variable(0.0)
        add = tf.function(lambda x: module.total.assign_add(x) if counts else module.total + x)
        return save(module, add.get_concrete_function(tf.TensorSpec([])), path)

    convert(counter("counts", True), "--verify")
    assert skerry("verify", "counts", counter("forgets", False)).returncode == 1


def test_finds_integers_that_the_model_takes():
    convert(*write_graph(trace(lambda x: tf.gather(weights(2, 3), x), ints(BATCH, 9))), "--verify")


def test_convert_leaves_no_output_on_a_mismatch():
    """Folding the scale into the weights rounds differently, which a tolerance of 0 shows."""
    graph = write_graph(trace(lambda x: x @ weights(5, 70) * weights(70), floats(4, 5)))
    Path("model.tflite").write_text("older")
    done = skerry("convert", *graph, "-o", "model.tflite", "--verify", "--tolerance", "0")
    assert done.returncode == 1 and "the models differ" in done.stderr
    assert Path("model.tflite").read_text() == "older"


def test_quantized_models_are_verified_on_their_calibration():
    np.save("data.npy", 100 * weights(30, 5))
    graph = write_graph(trace(lambda x: x @ weights(5, 70), floats(BATCH, 5)))
    lite = convert(*graph, "--quantize", "int8", "--calibration", "data.npy", "--verify")
    assert "verified in 30 runs, within 0.25" in lite.summary


def test_every_output_format():
    for flags in ["-o", "out.pb"], ["-o", "out.mlir"], ["-o", "out", "--to", "saved_model"]:
        done = skerry("convert", *write_graph(layers()), *flags, "--verify")
        assert done.returncode == 0 and Path(flags[1]).exists(), done.stderr


def verify_on(data):
    return skerry("convert", *write_graph(layers()), "-o", "out.tflite", "--verify", "--data", data)


@cases(
    with_batch=weights(4, 1, 5),
    without_batch=weights(4, 5),
    fortran_doubles=np.asfortranarray(weights(4, 3, 5).astype(">f8")),
    whole_numbers=np.arange(20).reshape(4, 5),
)
def test_takes_samples(case):
    np.savez_compressed("data.npz", x0=case)
    assert "verified in 4 runs" in verify_on("data.npz").stdout


def test_takes_a_folder_of_samples():
    Path("data").mkdir()
    np.save("data/1.npy", weights(5))
    np.save("data/2.npy", weights(3, 5))
    np.savez("data/3.npz", x0=weights(2, 1, 5))
    assert "verified in 4 runs" in verify_on("data").stdout


@cases(
    nan=(np.float32([[0] * 5, [np.nan] * 5]), "array 'x0', sample 1: it has a NaN"),
    too_large=(np.float64([[1e300] * 5]), "sample 0: it has an infinity"),
    shape=(weights(4, 6), "array 'x0': its shape [4,6] does not fit the input 'x0'"),
    empty=(weights(0, 5), "it has no samples"),
)
def test_says_what_is_wrong_with_samples(case):
    array, message = case
    np.savez("data.npz", x0=array)
    done = verify_on("data.npz")
    assert done.returncode == 1 and message in done.stderr
    assert not Path("out.tflite").exists()
