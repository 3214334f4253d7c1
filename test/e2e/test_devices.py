"""Compiling for a device, judged by TFLite Micro, Vela and MediaPipe."""

import re
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from harness import (
    BATCH,
    LENGTH,
    assert_close,
    cases,
    convert,
    draw_feeds,
    floats,
    refusal,
    run_traced,
    skerry,
    trace,
    weights,
    write_graph,
)
from quantized_model import Model, dense
from tensorflow import nn

micro = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")  # it is built for x86 only

IMAGE = floats(1, 16, 16, 3)


def conv(x, channels, size=3, stride=1, seed=0):
    filter = weights(size, size, x.shape[-1], channels, seed=seed) / (size * x.shape[-1] ** 0.5)
    return nn.conv2d(x, filter, stride, "SAME") + weights(channels, seed=seed) / 4


def depthwise(x, stride=1):
    return nn.depthwise_conv2d(x, weights(3, 3, x.shape[-1], 1) / 3, [1, stride, stride, 1], "SAME")


def classify(x):
    return nn.softmax(dense(tf.reduce_mean(x, [1, 2]), 5))


LAYERS = [
    lambda x: nn.relu(conv(x, 8)),
    lambda x: nn.relu6(depthwise(x, 2)),
    lambda x: x + conv(x, x.shape[-1], 1),
    lambda x: tf.concat([x, tf.tanh(conv(x, 4, 1))], -1),
    lambda x: nn.max_pool2d(x, 2, 2, "SAME"),
    lambda x: nn.avg_pool2d(x, 3, 1, "SAME"),
    lambda x: x * tf.sigmoid(tf.reduce_mean(x, [1, 2], keepdims=True)),
    lambda x: tf.clip_by_value(x, 0, 1),
    lambda x: tf.repeat(tf.repeat(x, 2, 1), 2, 2),
    lambda x: tf.tile(x, [1, 1, 2, 1]),
    lambda x: tf.pad(x, [[0, 0], [1, 0], [0, 1], [0, 0]])[:, :, 1:],
    lambda x: x * tf.math.rsqrt(tf.reduce_sum(x * x, -1, keepdims=True) + 1.0),
    lambda x: tf.tanh(x[:, :, ::-1]) ** 2,
    lambda x: tf.concat([x, x], 1)[:, -2::-3, ::2],
    nn.softplus,
    nn.leaky_relu,
]


def random_network(seed):
    def network(x):
        x = conv(x, 4)
        for choice in np.random.default_rng(seed).choice(len(LAYERS), 5):
            x = LAYERS[choice](x)
        return conv(x, 3, 1)

    return network


def run_in_micro(lite, inputs, arena=1 << 22):
    """The results of one call after another."""
    interpreter = micro.Interpreter.from_file(lite.path, arena_size=arena)
    results = []
    for x in inputs:
        interpreter.set_input(x, 0)
        interpreter.invoke()
        results.append(interpreter.get_output(0).copy())
    return results


def measure_arena(lite, capfd):
    capfd.readouterr()
    micro.Interpreter.from_file(lite.path, arena_size=1 << 22).print_allocations()
    return int(re.search(r"Arena allocation total (\d+)", capfd.readouterr().err)[1])


def stated_arena(lite):
    return int(re.search(r"arena: about (\d+) bytes", lite.summary)[1])


def check_in_micro(function, x, *flags):
    traced, feeds = trace(function, x), draw_feeds([x])
    lite = convert(*write_graph(traced), "--target=micro", *flags)
    results = run_in_micro(lite, [feed["x0"] for feed in feeds])
    for y, answer in zip(results, run_traced(traced, feeds), strict=True):
        assert_close({"y0": y}, answer, tolerance=1e-4)
    return lite


def count_cpu_operators(lite):
    command = [Path(sys.executable).with_name("vela"), lite.path]
    done = subprocess.run(
        [*command, "--accelerator-config=ethos-u55-128"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return int(re.search(r"CPU operators = (\d+)", done.stdout)[1])


@pytest.mark.parametrize("seed", range(12))
def test_a_random_network_runs_in_micro_in_the_stated_arena(seed, capfd):
    lite = check_in_micro(random_network(seed), IMAGE)
    assert stated_arena(lite) == pytest.approx(measure_arena(lite, capfd), rel=0.1)
    model = Model(random_network(seed), IMAGE)
    lite = model.quantize("int8", "--target=micro")
    assert stated_arena(lite) == pytest.approx(measure_arena(lite, capfd), rel=0.1)
    (y,), want = run_in_micro(lite, [model.feeds[0]["x0"]]), model.answers[0]["y0"]
    assert np.linalg.norm(y - want) < 0.15 * np.linalg.norm(want)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_network_is_all_on_the_npu(seed):
    model = Model(random_network(seed), IMAGE)
    assert count_cpu_operators(model.quantize("int8", "--target=ethos-u")) == 0


@pytest.mark.parametrize("flag", ["--target=gpu", "--runtime=2.8"])
@pytest.mark.parametrize("seed", range(6))
def test_a_random_network_keeps_its_values(seed, flag):
    traced, feeds = trace(random_network(seed), IMAGE), draw_feeds([IMAGE])
    lite = convert(*write_graph(traced), flag)
    lite.assert_gives(feeds, run_traced(traced, feeds), tolerance=1e-4)
    assert re.search("not on the target +0", skerry("inspect", lite.path, flag).stdout)


def test_the_gpu_broadcasts_one_way():
    inputs = floats(1, 4, 1), floats(1, 1, 6)
    traced, feeds = trace(tf.subtract, *inputs), draw_feeds(inputs)
    assert convert(*write_graph(traced)).ops == ["SUB"]
    lite = convert(*write_graph(traced), "--target=gpu")
    assert lite.ops == ["TILE", "SUB"]
    lite.assert_gives(feeds, run_traced(traced, feeds))


def recurrent(library, *layers):
    library.utils.set_random_seed(0)
    stack = [getattr(library.layers, kind)(6, **options) for kind, options in layers]
    model = library.Sequential([library.Input((7, 4)), *stack])
    module = tf.Module()
    module.model, module.weights = model, [getattr(w, "_value", w) for w in model.weights]
    function = tf.function(lambda x0: {"y0": model(x0)})
    tf.saved_model.save(
        module, "model", function.get_concrete_function(tf.TensorSpec([None, 7, 4], name="x0"))
    )
    return model


RECURRENT = {
    "lstm": [("LSTM", {})],
    "stacked": [("LSTM", {"return_sequences": True}), ("LSTM", {"return_sequences": True})],
    "backward": [("LSTM", {"go_backwards": True})],
    "other_activation": [("LSTM", {"activation": "relu"})],
    "gru": [("GRU", {})],
}


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras3", "keras2"])
@cases(**RECURRENT)
def test_an_rnn_gives_the_same_answer_on_every_call_in_micro(library, case):
    model, x = recurrent(library, *case), weights(1, 7, 4)
    lite = convert("model", "--target=micro")
    assert "fixed the dynamic batch of 'x0' at 1" in lite.summary
    if case in [RECURRENT["lstm"], RECURRENT["stacked"]]:
        assert lite.ops.count("UNIDIRECTIONAL_SEQUENCE_LSTM") == len(case)
    for y in run_in_micro(lite, [x, x]):
        assert_close({"y": y}, {"y": model(x)}, tolerance=1e-4)
    lite.assert_gives([{"x0": x}] * 2, [{"y0": model(x)}] * 2, tolerance=1e-4)


@cases(**RECURRENT)
def test_an_int8_rnn_runs_in_micro_and_on_the_npu(case):
    model, samples = recurrent(keras, *case), weights(32, 1, 7, 4)
    np.savez("samples.npz", x0=samples)
    flags = "model", "--quantize=int8", "--calibration=samples.npz"
    first, second = run_in_micro(convert(*flags, "--target=micro"), [samples[0]] * 2)
    np.testing.assert_array_equal(first, second)
    assert np.linalg.norm(first - model(samples[0])) < 0.15 * np.linalg.norm(first)
    assert count_cpu_operators(convert(*flags, "--target=ethos-u")) == 0


def bottlenecks(x):
    x = nn.relu6(conv(x, 8, stride=2))
    for channels, stride in (8, 2), (8, 1), (12, 2):
        y = conv(nn.relu6(depthwise(nn.relu6(conv(x, 48, 1)), stride)), channels, 1)
        x = y + x if stride == 1 else y
    return classify(x)


@pytest.mark.parametrize(
    "flags", [[], ["--quantize=int8", "--calibration=samples.npz"]], ids=["float", "int8"]
)
def test_tiles_fit_a_smaller_arena_with_the_same_results(flags, capfd):
    model = Model(bottlenecks, floats(1, 96, 96, 3), samples=4)
    whole = convert(*model.graph, *flags, "--target=micro", output="whole.tflite")
    limit = stated_arena(whole) * 3 // 4 if not flags else stated_arena(whole) - 1000
    tiled = convert(*model.graph, *flags, "--target=micro", f"--max-arena={limit}")
    assert "strips" in tiled.summary and measure_arena(tiled, capfd) <= limit
    x = [model.feeds[0]["x0"]]
    np.testing.assert_array_equal(run_in_micro(tiled, x), run_in_micro(whole, x))
    assert "arena" in refusal(
        *model.graph, *flags, "--target=micro", "--max-arena=1k", output="no.tflite"
    )


def test_source_holds_the_model_and_a_resolver_for_its_operators():
    graph = write_graph(trace(lambda x: classify(conv(x, 4)), IMAGE))
    lite = convert(*graph, "--target=micro")
    convert(*graph, output="my-model.cc")
    header = Path("my-model.h").read_text()
    assert re.findall(r"\.Add(\w+)\(", header) and "MicroMutableOpResolver" in header
    assert len(set(re.findall(r"\.Add(\w+)\(", header))) == len(set(lite.ops))
    array = Path("my-model.cc").read_text()
    assert "alignas(16)" in array
    numbers = re.findall(r"\w+", array[array.index("= {") + 3 : array.index("};")])
    assert bytes(int(number, 0) for number in numbers) == Path(lite.path).read_bytes()


@pytest.mark.release_only
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_mediapipe_reads_the_labels_and_the_normalization(ending):
    import mediapipe

    labels = ["cat", "red fox", "\u72ac", "owl", "yak"]
    Path("labels.txt").write_bytes((ending.join(labels) + ending).encode())
    traced = trace(lambda x: classify(conv(x, 4) * 9), IMAGE)
    convert(*write_graph(traced), "--labels=labels.txt", "--mean=127.5", "--scale=127.5")
    pixels = np.random.default_rng(0).integers(0, 100, IMAGE.shape[1:], "uint8")
    with mediapipe.tasks.vision.ImageClassifier.create_from_model_path(
        "model.tflite"
    ) as classifier:
        found = classifier.classify(mediapipe.Image(mediapipe.ImageFormat.SRGB, pixels))
    scores = {each.category_name: each.score for each in found.classifications[0].categories}
    want = traced(tf.constant(np.float32(pixels[None] / 127.5 - 1)))["y0"][0]
    np.testing.assert_allclose([scores[label] for label in labels], want, atol=1e-4)


def test_labels_must_match_the_classes():
    Path("labels.txt").write_text("cat\ndog\n")
    message = refusal(*write_graph(trace(classify, IMAGE)), "--labels=labels.txt")
    assert "2 labels" in message and "5" in message


@cases(verified=("out.bin", ["--to=tflite", "--verify"], "out.bin"), header=("out.cc", [], "out.h"))
def test_labels_are_not_overwritten(case):
    output, flags, labels = case
    Path(labels).write_text("a\nb\nc\nd\ne\n")
    refusal(*write_graph(trace(classify, IMAGE)), f"--labels={labels}", *flags, output=output)
    assert Path(labels).read_text() == "a\nb\nc\nd\ne\n"


def test_what_a_target_cannot_run_is_listed_by_convert_and_by_inspect():
    graph = write_graph(trace(lambda x: nn.top_k(tf.atan2(x, x + 1), 2)[0], floats(1, 9)))
    message = refusal(*graph, "--target=gpu")
    report = skerry("inspect", convert(*graph).path, "--target=gpu").stdout
    assert all(op in text for op in ["ATAN2", "TOPK_V2"] for text in [message, report])


def test_flags_that_do_not_fit_are_refused():
    graph = write_graph(trace(classify, floats(BATCH, 4, 4, 3)))
    assert "--quantize int8" in refusal(*graph, "--target=ethos-u")
    assert "--target micro" in refusal(*graph, "--max-arena=64k")
    assert "--runtime 2.14" in refusal(*graph, "--runtime=new")
    graph = write_graph(trace(tf.abs, floats(1, LENGTH)))
    assert "--input x0=" in refusal(*graph, "--target=micro")
