"""A refusal lists all obstacles, and the flags that it recommends work."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from graphs import Graph, advised_flags, placeholder, save_tf1, tf1_control_flow, v1
from harness import (
    Input,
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

X, W = weights(2, 3), weights(3, 4)


def head(x):
    return tf.nn.softmax(tf.matmul(x, W), name="scores")


def scores(x):
    return tf.nn.softmax(x @ W).numpy()


def parse(serialized):
    return tf.io.parse_example(serialized, {"x": tf.io.FixedLenFeature([3], "float32")})["x"]


def from_jpeg():
    image = tf.io.decode_jpeg(b"a sample", channels=3)
    return tf.reduce_mean(tf.cast(image, "float32"), 0)


def from_queue():
    queue = tf.queue.FIFOQueue(9, "float32", [[3]])
    queue.enqueue(placeholder("item", [3]))
    return queue.dequeue_many(2, "batch")


def from_iterator():
    return v1.data.make_one_shot_iterator(tf.data.Dataset.from_tensor_slices(X).batch(2)).get_next()


def from_text():
    words = tf.strings.strip(placeholder("text", [None, 3], "string"))
    return tf.strings.to_number(words, name="it_s")


def from_sound():
    wave, rate = tf.audio.decode_wav(placeholder("file", [], "string"), 1, 96)
    spectrum = tf.raw_ops.AudioSpectrogram(input=wave, window_size=64, stride=32)
    return tf.raw_ops.Mfcc(spectrogram=spectrum, sample_rate=rate, dct_coefficient_count=3)[0]


@cases(
    examples=(
        lambda: parse(placeholder("examples", [None], "string")),
        "ParseExample/ParseExampleV2=?,3",
        X,
    ),
    jpeg=(from_jpeg, "DecodeJpeg=?,?,3", np.arange(12, dtype="uint8").reshape(2, 2, 3)),
    queue=(from_queue, "batch=2,3", X),
    iterator=(from_iterator, "IteratorGetNext=?,3", X),
    text=(from_text, "it_s=?,3", X),
    sound=(from_sound, "Mfcc=1,2,3", X[None]),
)
def test_a_cut_in_front(case):
    source, advised, x = case
    graph = Graph(lambda: head(source()))
    assert advised_flags(graph.path) == ["--input", advised]
    feed = {advised.split("=")[0]: x}
    convert(graph.path, "--input", advised).assert_gives([feed], [graph.run(feed)])


def label(x):
    best = tf.argmax(head(x), 1, name="best")
    return tf.strings.join(["class ", tf.strings.as_string(best)])


def test_cuts_at_both_ends_replace_the_given_flags():
    graph = Graph(lambda: label(parse(placeholder("examples", [None], "string"))))
    given = "--input=examples=2", "--output=y"
    assert "in place of" in refusal(graph.path, *given)
    flags = advised_flags(graph.path, *given)
    assert flags == ["--input", "ParseExample/ParseExampleV2=2,3", "--output", "best"]
    feed = {"ParseExample/ParseExampleV2": X}
    convert(graph.path, *flags).assert_gives([feed], [{"best": scores(X).argmax(1)}])


def test_a_cut_before_a_table_of_tf1_0():
    def build():
        table = tf.raw_ops.HashTable(key_dtype="int64", value_dtype="string")
        tf.raw_ops.InitializeTable(table_handle=table, keys=np.int64([0]), values=["cat"])
        best = tf.argmax(head(placeholder("x", [2, 3])), 1, name="best")
        return tf.raw_ops.LookupTableFind(table_handle=table, keys=best, default_value="?")

    assert advised_flags(Graph(build).path) == ["--output", "best"]


def test_names_stay_text_in_a_shell():
    graph = Graph(lambda: head(from_text())).graph.as_graph_def()
    for node in graph.node:
        node.name, node.input[:] = (
            node.name.replace("it_s", "it's $(x)"),
            [name.replace("it_s", "it's $(x)") for name in node.input],
        )
    tf.io.write_graph(graph, ".", "model.pb", as_text=False)
    assert advised_flags("model.pb") == ["--input", "it's $(x)=?,3"]


def test_a_cut_in_a_tf1_saved_model():
    def build():
        examples = placeholder("examples", [None], "string")
        y = tf.nn.softmax(parse(examples) @ v1.Variable(W))
        return {"inputs": examples}, {"scores": y, "classes": tf.as_string(tf.shape(y))}

    flags = advised_flags(save_tf1(build))
    assert flags == ["--input", "ParseExample/ParseExampleV2=?,3", "--output", "scores"]
    lite = convert("model", *flags, "--verify")
    lite.assert_gives([{"ParseExample/ParseExampleV2": X}], [{"scores": scores(X)}])


def test_a_cut_behind_a_loop_in_a_tf2_saved_model():
    def decode(file):
        tf.debugging.assert_positive(tf.strings.length(file))
        return tf.reduce_mean(tf.cast(tf.io.decode_png(file, 3), "float32"), [0, 1])

    def serve(files):
        return head(tf.map_fn(decode, files, fn_output_signature="float32"))

    flags = advised_flags(save(tf.Module(), trace(serve, Input(((1, 2),), "string", 0, 0))))
    name, shape = flags[1].split("=")
    assert shape == "?,3"
    convert("model", *flags).assert_gives([{name: X}], [{"y0": scores(X)}])


def test_a_cut_before_a_table_that_cannot_be_restored():
    module = tf.Module()
    module.table = tf.lookup.experimental.DenseHashTable("int64", "int64", 0, -1, -2)
    traced = trace(lambda x: module.table.lookup(tf.argmax(head(x), 1, name="best")), floats(2, 3))
    assert "cannot restore" in refusal(save(module, traced))
    lite = convert("model", *advised_flags("model"))
    lite.assert_gives([{"x0": X}], [{"best": scores(X).argmax(1)}])


def test_a_constant_is_preferred_to_a_cut():
    def build():
        x, training = placeholder("x", [3, 3]), placeholder("training", dtype="bool")
        return head(v1.cond(training, lambda: tf.linalg.sqrtm(x), lambda: x))

    with tf1_control_flow():
        assert advised_flags(Graph(build).path) == ["--constant", "training=false"]


def list_of_unknown_rank(x):
    return tf.TensorArray("float32", 2, element_shape=[3, 3]).write(0, placeholder("item")).stack()


def list_with_a_bad_index(x):
    index = placeholder("index", dtype="int32")
    return tf.TensorArray("float32", 3, element_shape=[3]).scatter(index, x).stack()


def list_from_unknown_rank(x):
    return tf.map_fn(lambda row: row * 2, placeholder("rows"))


def unknown_rank(x):
    return tf.reduce_mean(tf.transpose(placeholder("other")), 0, keepdims=True)[..., ::2]


@cases(
    list_shape=(list_of_unknown_rank, "list"),
    list_index=(list_with_a_bad_index, "do not fit its list"),
    list_rank=(list_from_unknown_rank, "list"),
    rank=(unknown_rank, "--input other=SHAPE"),
    variables=(
        lambda x: x @ v1.Variable(W, use_resource=False) + v1.Variable(W),
        "freeze the GraphDef",
    ),
)
def test_no_obstacle_hides_another(case):
    first, message = case

    def build():
        x = placeholder("x", [3, 3])
        return tf.reduce_sum(first(x)) + tf.linalg.sqrtm(x)

    text = refusal(Graph(build).path)
    assert message in text and "MatrixSquareRoot (1" in text
    inspection = json.loads(skerry("inspect", "model.pb", "--json").stdout)
    assert inspection["refusal"].split() == text.split()[3:]


def test_a_missing_vocabulary_hides_nothing():
    Path("words.txt").write_text("a\nb\n")
    module = tf.Module()
    module.table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer("words.txt", "int64", -1, "string", -2), "?"
    )
    serve = trace(lambda x: module.table.lookup(tf.argmax(tf.linalg.sqrtm(x))), floats(3, 3))
    shutil.rmtree(save(module, serve) + "/assets")
    text = refusal("model")
    assert "words.txt" in text and "MatrixSquareRoot" in text and "LookupTableFind" not in text


@pytest.mark.parametrize("output", ["out.tflite", "out.pb", "out.mlir"])
def test_keras_3_must_be_exported(output):
    layers = keras.layers
    model = keras.Sequential([keras.Input([3]), layers.Dense(2), layers.Dropout(0.5)])
    tf.saved_model.save(model, "saved")
    assert "model.export" in refusal("saved", output=output)
    assert "model.export" in skerry("inspect", "saved").stdout
    assert "model.export" in skerry("run", "saved").stderr
    model.export("exported", verbose=False)
    convert("exported", output=output)


def test_keras_3_without_a_signature():
    tf.saved_model.save(keras.layers.Dense(2), "saved")
    assert "model.export" in refusal("saved")


@cases(
    tflite=("out.tflite", ["Assert", "CheckNumerics"]),
    graph=("out.pb", ["CheckNumerics"]),
    ir=("out.mlir", ["CheckNumerics"]),
)
def test_the_summary_names_the_removed_checks(case):
    @tf.function
    def checked(x):
        with tf.control_dependencies(
            [tf.raw_ops.Assert(condition=x[0] > 0, data=[x], name="sign")]
        ):
            return tf.debugging.check_numerics(x, "x", "finite")

    output, types = case
    model = save(tf.Module(), trace(lambda x: checked(checked(x) * 2), floats(3)))
    summary = json.loads(skerry("convert", model, "-o", output, "--json").stdout)
    nodes = {"Assert": "sign", "CheckNumerics": "finite"}
    removed = sorted(summary["removed_checks"], key=lambda check: check["type"])
    assert removed == [{"type": kind, "node": nodes[kind]} for kind in types]
    assert "removed 1 CheckNumerics check: 'finite'" in convert(model, output=output).summary


def test_one_side_of_a_switch_is_no_output():
    traced = trace(lambda x: tf.raw_ops.Switch(data=x, pred=x > 0, name="gate")[1], floats())
    graph, *_ = write_graph(traced)
    assert "'gate'" in refusal(graph, "--input=x0", "--output=gate:1")
