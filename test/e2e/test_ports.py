"""Which tensors are a model's inputs and outputs, and under which keys."""

import json

import numpy as np
import pytest
import tensorflow as tf
from graphs import Graph, placeholder, save_tf1, tf1_control_flow, v1
from harness import assert_close, cases, convert, floats, refusal, run, save, skerry, trace, weights

X = weights(3)


def conditional(x, p):
    v1.cond(p, lambda: tf.tanh(x), lambda: -x)


def nested_conditionals(x, p):
    def inner():
        tf.exp(x)  # which nothing reads
        return v1.cond(x[0] > 0, lambda: x + 1, lambda: x - 1), x

    v1.cond(p, inner, lambda: (tf.constant(X), x * 2))


def count_up(x, p):
    limit = 2 + tf.cast(p, "int32")
    return v1.while_loop(lambda i, _: i < limit, lambda i, y: (i + 1, y * x), (0, x))


def loop(x, p):
    count_up(x, p)


def loop_with_an_unused_counter(x, p):
    tf.negative(count_up(x, p)[1], "z")


def mapped(x, p):
    tf.identity(tf.map_fn(lambda e: v1.cond(p, lambda: e, lambda: -e), x), "z")


def summarized(x, p):
    v1.summary.histogram("values", tf.where(p, x, -x, "z"))
    v1.summary.merge_all()


def with_a_saver(x, p):
    tf.where(p, x, -x, "z")
    variable, name = v1.Variable(x, use_resource=False), placeholder("file", [], "string")
    with tf.control_dependencies(
        [tf.raw_ops.Save(filename=name, tensor_names=["v"], data=[variable])]
    ):
        tf.identity(name)
    v1.global_variables_initializer()


@cases(
    conditional=(conditional, ["cond/Merge"]),
    nested=(nested_conditionals, ["cond/Merge", "cond/Merge_1"]),
    loop=(loop, ["while/Exit", "while/Exit_1"]),
    unused_counter=(loop_with_an_unused_counter, ["z"]),
    mapped=(mapped, ["z"]),
    summarized=(summarized, ["z"]),
    saver=(with_a_saver, ["z"]),
)
def test_outputs_of_a_tf1_graph(case):
    build, outputs = case
    with tf1_control_flow():
        graph = Graph(lambda: build(placeholder("x", [3]), placeholder("p", [], "bool")))
    feeds = [{"x": X, "p": np.array(p)} for p in (True, False)]
    convert(graph.path).assert_gives(feeds, [graph.run(feed, outputs) for feed in feeds])


def test_the_state_of_a_tf2_loop_is_no_output():
    graph = Graph(lambda: tf.map_fn(tf.tanh, placeholder("x", [3])))
    convert(graph.path).assert_gives([{"x": X}], [{"y": np.tanh(X)}])


def test_a_default_is_an_input_if_there_is_no_other():
    graph = Graph(lambda: -v1.placeholder_with_default(X, [None], "x"))
    convert(graph.path).assert_gives([{"x": X[:2]}], [{"y": -X[:2]}])


def test_the_graph_of_a_tf2_saved_model_does_not_end_in_its_saver():
    save(tf.Module(), trace(tf.tanh, floats(3)))
    meta = v1.saved_model.load(v1.Session(graph=tf.Graph()), ["serve"], "model")
    tf.io.write_graph(meta.graph_def, ".", "model.pb", as_text=False)
    assert convert("model.pb").ops == ["TANH"]


@pytest.fixture
def twice():
    def build():
        x = placeholder("x", [None])
        y = x * 2
        return {"a": x, "b": x, "c": placeholder("z", [])}, {"y": y, "z": y, "same": x}

    return save_tf1(build)


ONE = np.array(1, "float32")
ANSWER = {"y": X * 2, "z": X * 2, "same": X}


def test_either_key_feeds_the_input(twice):
    inputs = json.loads(skerry("inspect", twice, "--json").stdout)["signatures"][0]["inputs"]
    assert [(port["key"], port.get("other_keys")) for port in inputs] == [("a", ["b"]), ("c", None)]
    for keys in "a", "b", "ab":
        assert_close(run(twice, {"c": ONE} | dict.fromkeys(keys, X)), ANSWER)
    np.savez("in.npz", a=X, b=-X, c=ONE)
    assert "name one input" in skerry("run", twice, "--feed", "in.npz").stderr


def test_either_key_sets_the_input(twice):
    assert "a  float32[3]  (the same input as 'b')" in convert(twice, "--input=b=3").summary
    assert "input   a" not in convert(twice, "--constant=b=1,2").summary
    assert "cannot be [4]" in refusal(twice, "--input=a=3", "--input=b=4")


def test_both_keys_of_a_tflite_name_one_tensor(twice):
    convert(twice, "--verify", output="model.mlir")
    convert("model.mlir", "--verify", output="first.tflite")
    lite = convert("first.tflite", "--verify")
    ports = lite.load().get_signature_runner().get_input_details()
    assert ports["a"]["index"] == ports["b"]["index"]
    lite.assert_gives([{"a": X, "b": X, "c": ONE}], [ANSWER])


def test_either_key_feeds_a_graph_def(twice):
    convert(twice, "--verify", output="model.pb")
    with tf.Graph().as_default(), v1.Session() as session, open("model.pb", "rb") as file:
        tf.import_graph_def(v1.GraphDef.FromString(file.read()), name="")
        for key in "ab":
            assert_close(session.run({k: f"{k}:0" for k in ANSWER}, {f"{key}:0": X}), ANSWER)


def test_both_keys_of_a_saved_model_name_one_tensor(twice):
    convert(twice, "--verify", "--to=saved_model", output="out")
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.load(session, ["serve"], "out").signature_def["serving_default"]
        fetches = {key: port.name for key, port in signature.outputs.items()}
        assert signature.inputs["a"].name == signature.inputs["b"].name
        assert_close(session.run(fetches, {signature.inputs["b"].name: X}), ANSWER)


@pytest.fixture
def layered():
    @tf.function
    def layer(x):
        return tf.tanh(x, "hidden")

    @tf.function
    def other(x):
        return tf.exp(x, "hidden")

    module = tf.Module()
    module.calls = tf.Variable(0.0)

    def serve(x):
        squared = tf.square(other(layer(x)), "squared")
        return tf.add(squared, module.calls.assign_add(1.0), "sum")

    return save(module, trace(serve, floats(3)))


def test_cuts_inside_a_saved_model(layered):
    lite = convert(layered, "--input=squared=3", "--verify")
    lite.assert_gives([{"squared": X}] * 2, [{"y0": X + 1}, {"y0": X + 2}])
    squared = np.exp(np.tanh(X)) ** 2
    lite = convert(layered, "--output=squared", "--output=y0")
    lite.assert_gives([{"x0": X}], [{"squared": squared, "y0": squared + 1}])


def test_names_that_do_not_cut(layered):
    assert "NODE@FUNCTION" in refusal(layered, "--output=hidden")
    assert "cannot be cut at 'squared:1'" in refusal(layered, "--input=squared:1")
    assert "it has no output 'sqaured'" in refusal(layered, "--output=sqaured")
