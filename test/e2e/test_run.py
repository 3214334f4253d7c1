"""`skerry run`. Each case of `harness.check` also compares it with TensorFlow."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import (
    KERNELS,
    Lite,
    assert_close,
    cases,
    convert,
    draw_feeds,
    floats,
    run,
    run_traced,
    save,
    skerry,
    trace,
    weights,
    write_graph,
)

NEGATE = lambda: write_graph(trace(lambda x: -x, floats(2, 3)))  # noqa: E731
X = weights(2, 3)


def failure(*words):
    done = skerry("run", *words, "-o", "out.npz")
    assert done.returncode == 1 and not Path("out.npz").exists(), done.stdout
    return done.stderr


@cases(
    fortran=(np.savez, np.asfortranarray(X)),
    big_endian=(np.savez, X.astype(">f4")),
    compressed_doubles=(np.savez_compressed, X.astype("float64")),
    npy=(np.save, X),
)
def test_reads_arrays_as_numpy_saves_them(case):
    write, array = case
    with Path("feed").open("wb") as file:
        write(file, array)
    assert skerry("run", *NEGATE(), "--feed", "feed", "-o", "out.npz").returncode == 0
    np.testing.assert_array_equal(np.load("out.npz")["y0"], -X)


@cases(
    shape=({"x0": X.T}, "float32[3,2], but the input 'x0' is float32[2,3]"),
    key=({"a": X, "b": X}, "no array for the input 'x0', only 'a', 'b'"),
    pickled=({"x0": X.astype(object)}, "pickled"),
)
def test_says_what_is_wrong_with_a_feed(case):
    arrays, message = case
    np.savez("in.npz", **arrays)
    assert message in failure(*NEGATE(), "--feed", "in.npz")


def test_refuses_a_feed_that_is_cut_short():
    np.save("in.npy", X)
    Path("in.npy").write_bytes(Path("in.npy").read_bytes()[:-1])
    assert "not a whole NumPy array" in failure(*NEGATE(), "--feed", "in.npy")


def test_names_the_node_that_fails():
    pick = trace(lambda x: tf.gather(x, tf.cast(x[0], "int32"), name="pick"), floats(3))
    np.save("in.npy", np.float32([7, 0, 0]))
    message = failure(*write_graph(pick), "--feed", "in.npy")
    assert "node 'pick': an index is out of range" in message


def test_touches_no_files():
    def write(x):
        with tf.control_dependencies([tf.io.write_file("written", "text")]):
            return -x

    np.save("in.npy", X)
    assert "WriteFile" in failure(*write_graph(trace(write, floats(2, 3))), "--feed", "in.npy")
    assert not Path("written").exists()


def test_strings_and_tables():
    module = tf.Module()
    Path("words.txt").write_text("ant\nbee\ncow\n")
    lines = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
    module.table = tf.lookup.StaticHashTable(lines, -1)
    look_up = tf.function(lambda words: {"ids": module.table[words], "back": words[::-1]})
    save(module, look_up.get_concrete_function(tf.TensorSpec([None], tf.string)))
    answers = {"ids": np.int64([2, -1]), "back": np.array(["é".encode(), b"cow"])}
    assert_close(run("model", {"words": ["cow", "é"]}), answers)


@cases(
    wide=(lambda x: tf.nn.conv2d(x, weights(3, 3, 70, 133), 1, "SAME"), floats(2, 19, 17, 70)),
    grouped=(lambda x: tf.nn.conv2d(x, weights(1, 2, 5, 38), 2, "VALID"), floats(1, 40, 41, 10)),
    depthwise=(
        lambda x: tf.nn.depthwise_conv2d(x, weights(3, 3, 23, 1), [1] * 4, "SAME"),
        floats(1, 60, 61, 23),
    ),
    deep=(lambda x: tf.matmul(x, weights(75, 2500), transpose_b=True), floats(131, 2500)),
    stacks=(tf.matmul, floats(3, 1, 50, 40), floats(5, 40, 67)),
    broadcast=(tf.subtract, floats(70, 1, 91), floats(83, 1)),
)
def test_sizes_that_take_several_tiles_and_threads(case):
    function, *inputs = case
    traced, feeds = trace(function, *inputs), draw_feeds(inputs, 1)
    graph, *flags = write_graph(traced)
    assert_close(run(graph, feeds[0], *flags), run_traced(traced, feeds)[0])


def assert_runs_like_litert(path, feed, tolerance):
    interpreter = Lite(path, "").load(KERNELS[1])
    interpreter.allocate_tensors()
    (port,) = interpreter.get_input_details()
    interpreter.set_tensor(port["index"], feed)
    interpreter.invoke()
    ports = interpreter.get_output_details()
    answers = {port["name"]: interpreter.get_tensor(port["index"]) for port in ports}
    assert_close(run(path, {port["name"]: feed}), answers, tolerance)


def small_network(x):
    x = tf.nn.relu6(tf.nn.conv2d(x, weights(3, 3, 4, 32) / 4, 2, "SAME") + weights(32))
    x = x + tf.nn.depthwise_conv2d(x, weights(3, 3, 32, 1) / 4, [1] * 4, "SAME")
    x = tf.nn.avg_pool2d(tf.pad(x, [[0, 0], [1, 0], [0, 1], [0, 0]]), 2, 2, "SAME")
    return tf.tanh(tf.reduce_mean(x, [1, 2]) @ (weights(32, 40) / 8))


INT16 = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8


@pytest.mark.parametrize("mode", ["fp16", "dynamic", "int8", "int16x8", "sparse"])
def test_quantized_files_of_tensorflows_converter(mode):
    image = floats(1, 8, 8, 4)
    samples = draw_feeds([image], 8)
    thinned = lambda x: small_network(x) @ (weights(40, 64) * (weights(40, 64, seed=1) > 1))  # noqa: E731
    traced = trace(thinned if mode == "sparse" else small_network, image)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], tf.Module())
    optimize = tf.lite.Optimize
    converter.optimizations = [
        optimize.EXPERIMENTAL_SPARSITY if mode == "sparse" else optimize.DEFAULT
    ]
    if mode == "fp16":
        converter.target_spec.supported_types = [tf.float16]
    if mode.startswith("int"):
        converter.representative_dataset = lambda: ([sample["x0"]] for sample in samples)
    if mode == "int16x8":
        converter.target_spec.supported_ops = [INT16]
    Path("model.tflite").write_bytes(converter.convert())
    tolerance = 1e-5 if mode in ("fp16", "sparse") else 0.04
    assert_runs_like_litert("model.tflite", samples[0]["x0"], tolerance)


def test_mlir_file():
    graph = write_graph(trace(small_network, floats(1, 8, 8, 4)))
    convert(*graph, output="model.mlir")
    feed = {"x0": weights(1, 8, 8, 4)}
    assert_close(run("model.mlir", feed), run(graph[0], feed, *graph[1:]))


def run_mlir(text, feed, *flags):
    Path("model.mlir").write_text(text.replace("!f", "tensor<f32>"))
    return list(run("model.mlir", feed, *flags).values())


def test_islands_and_devices():
    text = """
    func.func @main(%a: !f, %b: !f) -> (!f, !f, !f) {
      %all:3 = tf_executor.graph {
        %r:2, %done = tf_executor.island {
          %each:2 = tf_device.replicate([%a, %b] as %x: !f, %b as %same: !f) {n = 2 : i32} {
            %y = "tf_device.cluster"() ({
              %0 = "tf.Sub"(%x, %same) : (!f, !f) -> !f
              tf_device.return %0 : !f
            }) : () -> !f
            tf_device.return %y : !f
          }
          tf_executor.yield %each#0, %each#1 : !f, !f
        }
        %p, %last = tf_executor.island(%done) {
          %both = "tf_device.parallel_execute"() ({
            tf_device.return
          }, {
            %0 = "tf_device.launch_func"(%a) {device = "/CPU:0", func = @square} : (!f) -> !f
            tf_device.return %0 : !f
          }) : () -> !f
          tf_executor.yield %both : !f
        }
        tf_executor.fetch %r#0, %r#1, %p : !f, !f, !f
      }
      return %all#0, %all#1, %all#2 : !f, !f, !f
    }
    func.func private @square(%x: !f) -> !f {
      %0 = "tf.Square"(%x) : (!f) -> !f
      return %0 : !f
    }"""
    assert run_mlir(text, {"arg0": 5.0, "arg1": 2.0}) == [3, 0, 25]


def test_recursion_without_end_is_an_error():
    Path("model.mlir").write_text("func.func @main() {\n call @main() : () -> ()\n return\n}")
    assert "nest more than" in failure("model.mlir")
