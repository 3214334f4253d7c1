"""Writes GraphDefs and SavedModels, and runs them in TensorFlow."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from harness import (
    BATCH,
    SHAPES,
    assert_close,
    cases,
    convert,
    draw_feeds,
    floats,
    refusal,
    run,
    run_traced,
    save,
    skerry,
    trace,
    weights,
    write_graph,
)
from tensorflow.compiler.tf2xla.python import xla

tf1 = tf.compat.v1


def run_graph(path, feeds, outputs):
    graph = tf1.GraphDef()
    if path.endswith("txt"):
        text_format.Parse(Path(path).read_text(), graph)
    else:
        graph.ParseFromString(Path(path).read_bytes())
    # With a configuration of its own, the session optimizes the graph as it would for a user.
    with tf.Graph().as_default(), tf1.Session(config=tf1.ConfigProto()) as session:
        tf.import_graph_def(graph, name="")
        return graph, session.run(
            {key: f"{key}:0" for key in outputs}, {f"{key}:0": x for key, x in feeds.items()}
        )


def colocated(x):
    with tf1.colocate_with(tf.identity(x)):
        return tf.sin(x)


@pytest.mark.parametrize("output", ["out.pb", "out.pbtxt"])
@cases(
    layer=lambda x: tf.nn.relu(x @ (weights(4, 2) * tf.constant(2.0)) + 1),
    branch=lambda x: tf.cond(tf.reduce_sum(x) > 0, lambda: x * 2, lambda: -x),
    loop=lambda x: tf.while_loop(lambda n, x: n < 3, lambda n, x: (n + 1, tf.sin(x)), [0, x])[1],
    input_twice=lambda x: (x, x),
    colocated=colocated,
    no_builtin=tf.as_string,
)
def test_a_frozen_graph_gives_the_same(case, output):
    inputs = [floats(BATCH, 4)]
    traced, feeds = trace(case, *inputs), draw_feeds(inputs)
    convert(*write_graph(traced), output=output)
    for feed, answer in zip(feeds, run_traced(traced, feeds), strict=True):
        assert_close(run_graph(output, feed, answer)[1], answer)


@cases(
    depthwise=((3, 3, 1, 12), {"strides": 2}),
    dilated=((3, 3, 1, 6), {"strides": 1, "dilations": 2}),
    uneven_strides=((3, 3, 1, 6), {"strides": [1, 2]}),
    groups=((3, 3, 2, 6), {"strides": 1}),
)
def test_a_grouped_convolution_with_a_bias_runs_without_xla(case):
    shape, options = case

    def layer(x):
        y = tf.nn.conv2d(x, weights(*shape), padding="SAME", **options)
        return tf.nn.bias_add(y, weights(shape[-1]))

    inputs = [floats(BATCH, 7, 7, 6)]
    traced, [feed] = trace(layer, *inputs), draw_feeds(inputs, 1)
    convert(*write_graph(traced), output="out.pb")
    [answer] = run_traced(traced, [feed])
    assert_close(run_graph("out.pb", feed, answer)[1], answer)


def test_a_frozen_graph_has_no_variables_or_calls():
    convert(SHAPES, output="out.pb")
    graph = tf1.GraphDef.FromString(Path("out.pb").read_bytes())
    assert not any("Var" in node.op or "Call" in node.op for node in graph.node)


def test_keys_that_cannot_name_a_node_are_renamed():
    keys = ["выход", "итого", "_z", "a b", "a.b", "a>", "^a", "a:b"]
    traced = tf.function(
        lambda x: {key: x + n for n, key in enumerate(keys)}, autograph=False
    ).get_concrete_function(tf.TensorSpec([], name="x"))
    model = save(tf.Module(), {"_мой": traced})
    assert "renamed '_z' to '.z:0'" in convert(model, "--verify", output="out.pb").summary
    assert skerry("verify", model, "out.pb").returncode == 0
    renamed = json.loads(skerry("convert", model, "-o", "out.pb", "--json").stdout)["renamed_ports"]
    assert renamed.keys() == {*keys} - {"a.b"}
    nodes = [renamed.get(key, key).removesuffix(":0") for key in keys]
    assert list(run_graph("out.pb", {"x": 0}, nodes)[1].items()) == [
        *zip(nodes, range(8), strict=True)
    ]

    convert(model, "--to=saved_model", output="served")
    served = tf.saved_model.load("served")
    assert served.signatures["_мой"](x=tf.constant(0.0)) == dict(zip(keys, range(8), strict=True))


def save_counter():
    Path("insects.txt").write_text("ant\nbee\n")
    module = tf.Module()
    module.total = tf.Variable(10, dtype=tf.int64)
    module.table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer("insects.txt", tf.string, -2, tf.int64, -1), -1
    )

    @tf.function(input_signature=[tf.TensorSpec([], tf.string, "word")], autograph=False)
    def add(word):
        return {"total": module.total.assign_add(module.table.lookup(word))}

    return save(module, add)


def test_a_saved_model_keeps_its_state_and_its_table():
    convert(save_counter(), "--to=saved_model", output="served")
    Path("insects.txt").unlink()
    loaded = tf.saved_model.load("served")
    add = loaded.signatures["serving_default"]
    totals = [add(word=tf.constant(word))["total"] for word in ("bee", "bee", "ant", "cow")]
    np.testing.assert_array_equal(totals, [11, 12, 12, 11])


def test_a_frozen_graph_cannot_keep_state():
    assert "--to saved_model" in refusal(save_counter(), output="out.pb")


def test_only_a_saved_model_is_replaced():
    convert(SHAPES, "--to=saved_model", output="served")
    Path("served/mine").touch()
    convert(SHAPES, "--to=saved_model", output="served")
    assert Path("served/mine").exists()
    assert "part of the input" in refusal("served", "--to=saved_model", output="served")
    Path("photos").mkdir(), Path("photos/cat.jpg").touch()
    assert "photos" in refusal(SHAPES, "--to=saved_model", output="photos")
    assert Path("photos/cat.jpg").exists()


def test_scale_that_would_overflow_a_filter():
    traced = trace(
        lambda x: tf.nn.conv2d(x, weights(1, 1, 2, 2) * 1e15, 1, "SAME") * 1e30, floats(1, 2, 2, 2)
    )
    feed = {"x0": weights(1, 2, 2, 2) * 1e-30}
    convert(*write_graph(traced), output="out.pb")
    graph = tf1.GraphDef.FromString(Path("out.pb").read_bytes())
    assert "Mul" in [node.op for node in graph.node]
    assert_close(run(Path("out.pb"), feed), run_traced(traced, [feed])[0])


@cases(
    channels_first=lambda x: tf.nn.max_pool2d(
        tf.nn.conv2d(x, weights(2, 2, 3, 3), 1, "SAME", "NCHW") * 2, 2, 1, "SAME", "NCHW"
    ),
    dynamic_size=lambda x: tf.reduce_sum(xla.set_dynamic_dimension_size(x, 1, 2)),
    with_a_cpu_kernel=lambda x: xla.pad(x, 0.0, [1, 0, 0, 0], [0] * 4, [0, 1, 0, 0]),
)
def test_ops_that_need_xla_still_run(case):
    compiled, x = tf.function(case, jit_compile=True, autograph=False), weights(1, 3, 4, 4)
    convert(save(tf.Module(), trace(compiled, floats(*x.shape))), output="model.mlir")
    convert("model.mlir", "--to=saved_model", output="out")
    result = tf.saved_model.load("out").signatures["serving_default"](x0=tf.constant(x))
    assert_close(result, {"y0": compiled(x)})
    convert("model", output="out.pb")
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(Path("out.pb").read_bytes()), name="")
        assert_close(session.run({"y0": "y0:0"}, {"x0:0": x}), result)
