"""Graphs that TensorFlow built go through the bridge, and TensorFlow imports what comes out."""

import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from harness import SKERRY, skerry
from tensorflow.python.tpu import tpu_replication

v1 = tf.compat.v1
HOST = "/job:worker/replica:0/task:0/device:"
DEVICES = ",".join(HOST + kind for kind in ["CPU:0", "TPU_SYSTEM:0", "TPU:0", "TPU:1"])


def tool(name, text, *flags):
    command = [SKERRY.with_name(name), *flags, "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def bridge(graph, pipeline, outputs):
    """What `pipeline` makes of `graph`, as a graph that TensorFlow has imported."""
    text = text_format.MessageToString(graph.as_graph_def())
    names = "--mlir-print-debuginfo"  # they are in the locations
    text = tool(
        "tf-mlir-translate", text, "--graphdef-to-mlir", f"--tf-output-arrays={outputs}", names
    )
    text = tool("tf-opt", text, pipeline, names)
    text = tool("tf-mlir-translate", text, "--mlir-to-graphdef", "--tf-export-for-session")
    with tf.Graph().as_default() as result:
        tf.import_graph_def(text_format.Parse(text, v1.GraphDef()), name="")
    return result


def replicated(step):
    with tf.Graph().as_default() as graph:
        weights = v1.get_variable("weights", [3, 2], use_resource=True)
        batches = [[v1.placeholder(tf.float32, [4, 3], f"x{replica}")] for replica in range(2)]
        (first,), (second,) = v1.tpu.replicate(lambda x: step(x, weights), batches)
        tf.add(first, second, "total")
    return bridge(graph, f"--skerry-tpu-bridge=devices={DEVICES}", "total")


def placements(graph, kind):
    return sorted(op.device.removeprefix(HOST) for op in graph.get_operations() if op.type == kind)


def test_replicas_share_one_compilation():
    graph = replicated(lambda x, weights: tf.nn.relu(x @ weights))
    kinds = Counter(op.type for op in graph.get_operations())
    assert not kinds.keys() & {"MatMul", "Relu", "TPUReplicatedInput", "AssignVariableOp"}
    assert placements(graph, "_TPUCompileMlir") == ["CPU:0"]
    assert placements(graph, "TPUExecute") == ["TPU:0", "TPU:1"]
    (compile_op,) = (op for op in graph.get_operations() if op.type == "_TPUCompileMlir")
    program = tool("tf-opt", compile_op.get_attr("mlir_module").decode())
    assert "tf.MatMul" in program and "tf.Relu" in program and "Variable" not in program


def test_outputs_wait_for_the_updates_of_variables():
    def step(x, weights):
        with tf.control_dependencies([weights.assign_add(tf.transpose(x[:2]))]):
            return tf.identity(x)

    needed = v1.graph_util.extract_sub_graph(replicated(step).as_graph_def(), ["total"])
    assert "AssignVariableOp" in {node.op for node in needed.node}


def test_each_replica_has_its_ops_on_the_host():
    def step(x, weights):
        return tf.exp(tpu_replication.outside_compilation(tf.sin, x @ weights))

    graph = replicated(step)
    for kind in "_XlaRecvAtHostV2", "Sin", "_XlaSendFromHostV2":
        assert placements(graph, kind) == ["CPU:0", "CPU:0"]


def test_a_compiled_call_runs_as_an_xla_launch():
    with tf.Graph().as_default() as graph:
        total = v1.get_variable("total", initializer=[1.0, 2.0], use_resource=True)
        x = v1.placeholder(tf.float32, [2], "x")
        with tf.control_dependencies([total.assign(x * x)]):
            step = tf.function(lambda x: total.assign_add(tf.tanh(x)) * 2, jit_compile=True)
            tf.identity(step(x), "y")
    result = bridge(graph, "--skerry-xla-bridge", "y")
    assert [op.type for op in result.get_operations()].count("XlaLaunch") == 1
    answers = []
    for each in graph, result:
        with v1.Session(graph=each) as session:
            answers.append(session.run("y:0", {"x:0": [0.5, -1.5]}))
    np.testing.assert_allclose(*answers, rtol=1e-6)


@pytest.mark.parametrize(("taps", "padding"), [(7, 3), (3, 1), (4, 2)])
def test_space_to_depth_keeps_the_convolution(taps, padding):
    rng = np.random.default_rng(0)
    x, w = (
        rng.normal(size=shape).astype("float32") for shape in [(1, 8, 8, 3), (taps, taps, 3, 2)]
    )
    amounts = [[0, 0], [padding] * 2, [padding] * 2, [0, 0]]
    padded = np.pad(x, amounts)
    y = tf.nn.conv2d(padded, w, 2, "VALID").numpy()
    tx, tw, tp, ty = (f"tensor<{'x'.join(map(str, a.shape))}xf32>" for a in (x, w, padded, y))
    module = f"""
    func.func @main(%x: {tx}, %w: {tw}) -> {ty}
        attributes {{tf.entry_function = {{inputs = "x,w", outputs = "y"}}}} {{
      %y = "tf_device.cluster_func"(%x, %w) {{func = @step, num_cores_per_replica = 1}}
          : ({tx}, {tw}) -> {ty}
      return %y : {ty}
    }}
    func.func private @step(%x: {tx}, %w: {tw}) -> {ty} {{
      %0 = "tf.Const"() {{value = dense<{amounts}> : tensor<4x2xi32>}} : () -> tensor<4x2xi32>
      %1 = "tf.Pad"(%x, %0) : ({tx}, tensor<4x2xi32>) -> {tp}
      %2 = "tf.Conv2D"(%1, %w) {{padding = "VALID", strides = [1, 2, 2, 1]}} : ({tp}, {tw}) -> {ty}
      return %2 : {ty}
    }}"""
    module = tool("tf-opt", module, "-tf-tpu-space-to-depth-pass")
    assert "tf.SpaceToDepth" in module
    Path("blocks.mlir").write_text(module)
    np.savez("feed.npz", x=x, w=w)
    assert skerry("run", "blocks.mlir", "--feed", "feed.npz", "-o", "out.npz").stderr == ""
    np.testing.assert_allclose(np.load("out.npz")["y"], y, atol=1e-4)
