"""Reads a .tflite, perhaps edits it as text, and writes it back."""

import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from harness import (
    SHAPES,
    Lite,
    cases,
    convert,
    floats,
    refusal,
    save,
    skerry,
    trace,
    weights,
    write_graph,
)

SAMPLES = weights(8, 1, 8, 8, 3)
DEFAULT = [tf.lite.Optimize.DEFAULT]
CALIBRATED = {"optimizations": DEFAULT, "representative_dataset": lambda: ([x] for x in SAMPLES)}


def convert_in_tensorflow(layers, settings):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input([8, 8, 3], batch_size=1), *layers()])
    model.set_weights([x * (np.abs(x) > np.quantile(np.abs(x), 0.9)) for x in model.get_weights()])
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    vars(converter).update(settings)
    Path("theirs.tflite").write_bytes(converter.convert())
    return Lite("theirs.tflite", "")


def round_trip(path):
    assert skerry("convert", path, "-o", "model.mlir").returncode == 0
    direct, edited = convert(path, output="direct.tflite"), convert("model.mlir")
    assert Path(direct.path).read_bytes() == Path(edited.path).read_bytes()
    return edited


def observe(lite):
    """All that an app can see."""
    runtime = lite.load()
    runtime.allocate_tensors()
    ports = runtime.get_input_details() + runtime.get_output_details()
    results = []
    for sample in SAMPLES[:2]:
        runtime.set_tensor(ports[0]["index"], sample)
        runtime.invoke()
        results.append(runtime.get_tensor(ports[-1]["index"]).tolist())
    facts = [(x["name"], x["dtype"], x["quantization"], list(x["shape_signature"])) for x in ports]
    return facts, runtime.get_signature_list(), lite.ops, results


def convolutional():
    return [keras.layers.Conv2D(16, 3), keras.layers.Flatten(), keras.layers.Dense(32)]


@cases(
    float=(convolutional, {}),
    dynamic_range=(convolutional, {"optimizations": DEFAULT}),
    per_channel=(convolutional, CALIBRATED),
    sparse=(convolutional, {"optimizations": [tf.lite.Optimize.EXPERIMENTAL_SPARSITY]}),
    loop=(lambda: [keras.layers.Reshape([8, 24]), keras.layers.GRU(4)], {}),
)
def test_a_model_from_another_converter_stays_the_same(case):
    theirs = convert_in_tensorflow(*case)
    assert observe(round_trip(theirs.path)) == observe(theirs)


def test_state_that_an_operator_initializes():
    layers = [tf_keras.layers.Reshape([8, 24]), tf_keras.layers.LSTM(4)]
    model = tf_keras.Sequential([tf_keras.Input([8, 8, 3], batch_size=1), *layers])
    model.save("lstm")
    converter = tf.lite.TFLiteConverter.from_saved_model("lstm")
    converter.optimizations, converter.target_spec.supported_types = DEFAULT, [tf.float16]
    Path("theirs.tflite").write_bytes(converter.convert())
    theirs = Lite("theirs.tflite", "")
    assert "UNIDIRECTIONAL_SEQUENCE_LSTM" in theirs.ops
    assert observe(round_trip(theirs.path)) == observe(theirs)


def test_biases_of_64_bits_survive_as_text():
    np.save("pictures.npy", weights(4, 24, 24, 1))
    lite = convert(SHAPES, "--quantize=int16x8", "--calibration=pictures.npy", output="wide.tflite")
    feed = {"picture": weights(1, 24, 24, 1)}
    answer = lite.load().get_signature_runner()(**feed)
    round_trip(lite.path).assert_gives([feed], [answer], tolerance=0)


def test_metadata_and_associated_files_are_kept():
    def metadata(model):
        return {entry.name: bytes(model.buffers[entry.buffer].data) for entry in model.metadata}

    theirs = convert_in_tensorflow(convolutional, {})
    with zipfile.ZipFile(theirs.path, "a") as archive:
        archive.writestr("labels.txt", "cat\r\n犬\n")
        archive.writestr("more/notes", "x" * 5000, zipfile.ZIP_DEFLATED)
    ours = round_trip(theirs.path)
    assert metadata(ours.model) == metadata(theirs.model) and len(metadata(ours.model)) > 1
    with zipfile.ZipFile(ours.path) as archive:
        assert archive.read("labels.txt").decode() == "cat\r\n犬\n"
        assert archive.read("more/notes") == b"x" * 5000


def test_an_edit_may_add_tfl_ops_or_tf_ops():
    convert(*write_graph(trace(tf.sin, floats(3))), output="sine.tflite")
    skerry("convert", "sine.tflite", "-o", "sine.mlir")
    x = weights(3)
    for name, function in ("tfl.cos", np.cos), ("tf.Tanh", np.tanh):
        Path("edited.mlir").write_text(Path("sine.mlir").read_text().replace("tfl.sin", name))
        convert("edited.mlir").assert_gives([{"x0": x}], [{"y0": function(x)}])


@pytest.mark.parametrize("length", [0, 6, 100, 2000])
def test_a_cut_file_is_refused(length):
    Path("cut.tflite").write_bytes(Path(convert(SHAPES).path).read_bytes()[:length])
    assert "cut.tflite" in refusal("cut.tflite", output="out.tflite")


def test_damage_never_crashes():
    whole, rng = np.fromfile(convert(SHAPES).path, "uint8"), np.random.default_rng(0)
    for trial in range(300):
        damaged = whole.copy()
        damaged[rng.integers(0, len(whole), 3)] = rng.choice([0, 1, 2, 127, 255], 3)
        damaged.tofile("damaged.tflite")
        assert skerry("convert", "damaged.tflite", "-o", "out.tflite").returncode in (0, 1), trial


def test_a_cut_by_keys_keeps_the_signature():
    traced = trace(lambda a, b: (tf.sin(a), tf.cos(b)), floats(2), floats(2))
    whole = convert(save(tf.Module(), traced)).path
    part = convert(whole, "--output=y1", output="part.tflite")
    part.assert_gives([{"x1": np.float32([0, 0])}], [{"y1": np.float32([1, 1])}])
    assert "Likely names: 'y0', 'y1'" in refusal(whole, "--output=z", output="none.tflite")


def test_a_cut_keeps_a_loop_that_writes_a_variable():
    module = tf.Module()
    module.count = tf.Variable(0.0)

    def function(n):
        def step(i):
            module.count.assign_add(1.0)
            return [i + 1]

        return tf.while_loop(lambda i: i < n, step, [0.0])[0], module.count + 0.5

    whole = convert(save(module, trace(function, floats()))).path
    part = convert(whole, "--output=y1", output="part.tflite")
    assert part.load().get_signature_runner()(x0=np.array(3, np.float32))["y1"] == 3.5
