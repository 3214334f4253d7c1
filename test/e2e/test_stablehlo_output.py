"""What is particular to writing StableHLO: artifacts, state, dynamic sizes and other sources."""

import subprocess
from pathlib import Path

import jax
import numpy as np
import pytest
import tensorflow as tf
from exchange import (
    assert_in_order,
    check_in_iree,
    read_stablehlo,
    run_in_xla,
    write,
)
from harness import (
    BATCH,
    LENGTH,
    SHAPES,
    SKERRY,
    assert_close,
    cases,
    convert,
    draw_feeds,
    floats,
    ints,
    refusal,
    run,
    run_traced,
    save,
    trace,
    weights,
    write_graph,
)
from jax._src.interpreters.mlir import refine_polymorphic_shapes
from jax.interpreters.mlir import ir, make_ir_context
from quantized_model import Model
from tensorflow import nn


def network(x):
    x = nn.max_pool2d(
        nn.relu(nn.conv2d(x, weights(3, 3, 3, 8), 2, "SAME") + weights(8)), 2, 2, "SAME"
    )
    return nn.softmax(tf.reduce_mean(x, [1, 2]) @ weights(8, 5) / 10)


IMAGE = floats(1, 9, 9, 3)


@pytest.mark.parametrize("version", ["0.9", "1.5.0"])
def test_an_artifact_names_its_version(version):
    traced, (feed,) = trace(network, IMAGE), draw_feeds([IMAGE], 1)
    write("stablehlo", *write_graph(traced), "--runtime", version, output="model.mlirbc")
    assert f"StableHLO_v{version}".encode() in Path("model.mlirbc").read_bytes()[:32]
    assert_in_order(run_in_xla("model.mlirbc", feed.values()), *run_traced(traced, [feed]))


def test_a_version_that_does_not_exist_is_refused():
    graph = *write_graph(trace(tf.abs, IMAGE)), "--to=stablehlo"
    assert "0.9" in refusal(*graph, "--runtime=2.14", output="model.mlirbc")
    assert ".mlirbc" in refusal(*graph, "--runtime=1.5", output="model.mlir")


@pytest.mark.parametrize("name", ["again.mlir", "again.mlirbc"])
def test_a_round_trip_keeps_the_answers_and_the_names(name):
    def model(x):
        scanned = jax.lax.scan(lambda h, row: (jax.numpy.tanh(h + row),) * 2, x[0], x)[1]
        return {"top": jax.numpy.sort(jax.nn.gelu(scanned @ weights(4, 90)))[:, -2:]}

    x = weights(5, 4)
    Path("model.jax").write_bytes(jax.export.export(jax.jit(model))(x).serialize())
    write("stablehlo", "model.jax", output=name)
    assert_in_order(run_in_xla(name, [x]), model(x))
    assert_close(run(name, {"x": x}), model(x))


class Counter(tf.Module):
    def __init__(self):
        self.total, self.turns = tf.Variable(weights(3)), tf.Variable(5)

    @tf.function(input_signature=[tf.TensorSpec([3], name="x")])
    def add(self, x):
        for _ in tf.range(2):
            if x[0] > 0:
                self.total.assign_add(x)
            self.turns.assign_add(1)
        return {"y": self.total * tf.cast(self.turns, "float32")}


@pytest.mark.parametrize("source", ["model", "model.tflite"])
def test_variables_become_arguments_and_results(source):
    counter = Counter()
    convert(save(counter, counter.add))
    summary = write("stablehlo", source).summary
    assert summary.count("as a further input and output") == 2
    with make_ir_context():
        main = ir.Module.parse(read_stablehlo("model.mlir")).body.operations[0]
        state = [
            np.array(ir.DenseElementsAttr(attrs["skerry.initial_value"]))
            for attrs in list(main.arg_attrs)[1:]
        ]
    for x in np.float32([[1, 2, 3], [-1, 0, 1], [2, 2, 2]]):
        y, *state = run_in_xla("model.mlir", [x, *state])
        assert_close({"y": y}, counter.add(x))


def run_at_sizes(path, inputs):
    """XLA needs static shapes, which StableHLO's own passes work out from a static caller."""
    with make_ir_context():
        module = ir.Module.parse(read_stablehlo(path))
        results = [str(type) for type in module.body.operations[0].type.results]
        declared = [str(type) for type in module.body.operations[0].type.inputs]
        static = [f"tensor<{''.join(f'{n}x' for n in x.shape)}f32>" for x in inputs]
        arguments = ", ".join(f"%x{n}: {type}" for n, type in enumerate(static))
        casts = [
            f"%d{n} = stablehlo.convert %x{n} : ({a}) -> {b}"
            for n, (a, b) in enumerate(zip(static, declared, strict=True))
        ]
        operands = ", ".join(f"%d{n}" for n in range(len(inputs)))
        caller = f"""func.func @main({arguments}) -> {results[0]} {{
            {" ".join(casts)}
            %y = call @inner({operands}) : ({", ".join(declared)}) -> {results[0]}
            return %y : {results[0]} }}"""
        inner = str(module.body.operations[0]).replace(
            "func.func @main", "func.func private @inner"
        )
        Path("static.mlir").write_text(
            str(refine_polymorphic_shapes(ir.Module.parse(caller + inner)))
        )
    return run_in_xla("static.mlir", inputs)


@cases(
    batch=(network, floats(BATCH, 9, 9, 3)),
    broadcast=(tf.add, floats((1, 4), 3), floats((4, 1), 3)),
    length=(lambda x: tf.reshape(tf.pad(x, [[0, 0], [1, 0]])[:, :-2], [-1]), floats(2, LENGTH)),
    attention=(lambda x: nn.softmax(tf.matmul(x, x, transpose_b=True)), floats(BATCH, LENGTH, 4)),
    gather=(lambda x: tf.gather(x, [2, 0], axis=1), floats(BATCH, 4)),
)
def test_dynamic_sizes_stay_dynamic(case):
    function, *inputs = case
    traced, feeds = trace(function, *inputs), draw_feeds(inputs)
    write("stablehlo", *write_graph(traced))
    for feed, answers in zip(feeds, run_traced(traced, feeds), strict=True):
        assert_in_order(run_at_sizes("model.mlir", list(feed.values())), answers)


@cases(
    image=(network, floats(BATCH, LENGTH, 9, 3)),
    transposed=(
        lambda x: nn.conv2d_transpose(
            x, weights(3, 3, 2, 3), tf.shape(x) * [1, 2, 2, 0] + [0, 0, 0, 2], 2
        ),
        floats(1, LENGTH, 4, 3),
    ),
)
def test_dynamic_windows_are_valid_and_run_in_skerry(case):
    function, x = case
    traced, feeds = trace(function, x), draw_feeds([x])
    write("stablehlo", *write_graph(traced), output="model.mlirbc")
    assert "?" in read_stablehlo("model.mlirbc")
    for feed, answers in zip(feeds, run_traced(traced, feeds), strict=True):
        assert_close(run("model.mlirbc", feed), answers)


def test_input_fixes_the_sizes_of_a_tflite():
    x = floats(BATCH, LENGTH, 9, 3)
    traced, feed = trace(network, x), draw_feeds([x])[1]
    convert(*write_graph(traced))
    write("stablehlo", "model.tflite", "--input=x0=3,12,9,3")
    assert_in_order(run_in_xla("model.mlir", feed.values()), *run_traced(traced, [feed]))


def test_a_quantized_tflite_keeps_its_integer_ports():
    lite = Model(network, IMAGE).quantize("int8", "--io-type=int8")
    x = np.random.default_rng(0).integers(-128, 128, IMAGE.shape, "int8")
    write("stablehlo", lite.path)
    (y,) = run_in_xla("model.mlir", [x])
    assert y.dtype == "int8"
    np.testing.assert_allclose(y, lite.load().get_signature_runner()(x0=x)["y0"], atol=2)


def test_iree_runs_it():
    check_in_iree("stablehlo", network, IMAGE, "model.mlir")


@pytest.mark.parametrize("flag", ["-xla-legalize-tf", "-tf-lower-to-mlprogram-and-hlo"])
def test_the_drop_in_flags_give_the_same_values(flag):
    traced, (feed,) = trace(network, IMAGE), draw_feeds([IMAGE], 1)
    convert(*write_graph(traced), output="tf.mlir")
    subprocess.run([SKERRY.with_name("tf-opt"), "tf.mlir", flag, "-o", "hlo.mlir"], check=True)
    text = Path("hlo.mlir").read_text()
    Path("hlo.mlir").write_text(text.replace("@serving_default", "@main"))
    assert_in_order(run_in_xla("hlo.mlir", feed.values()), *run_traced(traced, [feed]))


def test_verifying_allows_for_quantization():
    np.save("pictures.npy", np.random.default_rng(0).random([8, 24, 24, 1], "float32"))
    write("stablehlo", SHAPES, "--quantize=int8", "--calibration=pictures.npy", "--verify")


def test_padded_max_pool_of_negative_integers():
    def pool(x):
        return tf.nn.max_pool2d(x, 2, 1, [[0, 0], [1, 1], [1, 1], [0, 0]])

    write("stablehlo", *write_graph(trace(pool, ints(1, 1, 2, 1, dtype="int8"))))
    (y,) = run_in_xla("model.mlir", [np.int8([-7, -3]).reshape(1, 1, 2, 1)])
    assert y.ravel().tolist() == [-7, -3, -3] * 2
