"""The versions of operators, and the oldest runtime that follows from them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import (
    KERNELS,
    ROOT,
    Lite,
    cases,
    convert,
    floats,
    refusal,
    schema,
    skerry,
    trace,
    weights,
    write_graph,
)
from lite_files import (
    Value,
    add_buffer,
    add_operator,
    constant,
    make_model,
    stated_runtime,
    versions_of,
    write_model,
)

FLOATS = Value("float32", (2, 32))
ONES = np.ones([4, 32], "int8")
PER_ROW = 0.1, 0.2, 0.3, 0.4


def unary(name, kind, version=1):
    return make_model(name, [Value(kind, (2, 3))], Value(kind, (2, 3)), version=version)


def binary(name, kind, shape, scales=(), repeated=(2, 1)):
    whole, part = Value(kind, shape, None, scales), Value(kind, repeated, None, scales)
    return make_model(name, [whole, part], whole, getattr(schema, f"{name.title()}OptionsT")())


def dense(kind, matrix, version=1, batch=(2,), **options):
    scales = () if kind == "float32" else (0.5,)
    bias = np.zeros(4, {"float32": "float32", "int8": "int32", "int16": "int64"}[kind])
    inputs = [
        Value(kind, (*batch, 32), None, scales),
        matrix,
        constant(bias, *(x * y for x in scales for y in matrix.scales)),
    ]
    output, table = Value(kind, (*batch, 4), None, scales), schema.FullyConnectedOptionsT(**options)
    return make_model("FULLY_CONNECTED", inputs, output, table, version)


def embedding(table):
    output = Value("float32", (3, table.shape[1]))
    return make_model("EMBEDDING_LOOKUP", [Value("int32", (3,)), table], output)


def softmax(shape):
    x, y = (Value("int16", shape, None, (scale,)) for scale in (1 / 4096, 1 / 32768))
    return make_model("SOFTMAX", [x], y, schema.SoftmaxOptionsT(1.0))


def pad(kind):
    inputs = [Value(kind, (2,)), constant(np.int32([[0, 1]]))]
    return make_model("PAD", inputs, Value(kind, (3,)))


def rewrite(model, *flags):
    """Convert directly, and by way of text."""
    source = write_model(model)
    assert skerry("convert", source, "-o", "text.mlir").returncode == 0
    direct = convert(source, *flags, output="direct.tflite")
    assert Path(direct.path).read_bytes() == Path(convert("text.mlir", *flags).path).read_bytes()
    return direct


def test_litert_registers_each_version_that_a_rule_gives():
    tables = "".join(path.read_text() for path in ROOT.glob("src/dialects/tfl/ops/*.ops"))
    rows = re.findall(r"  builtin (\w+).*\n((?:  .*\n)+)", tables)
    assert len(rows) > 150
    for name, facts in rows:
        model = unary(name, "float32")
        [code], [graph] = model.operatorCodes, model.subgraphs
        graph.operators, graph.outputs = [], graph.inputs
        for number in re.findall(r"version (\d+) (?!.*unused)", facts):
            code.version = int(number)
            Lite(write_model(model), "").load(KERNELS[1])


# Each release is the first on which the kernel gave LiteRT's results.
@cases(
    plain=(dense("float32", constant(weights(4, 32))), 1, "1.5.0"),
    int8=(dense("int8", constant(ONES, 0.1)), 4, "1.14.0"),
    int8_per_channel=(dense("int8", constant(ONES, *PER_ROW)), 4, "2.10.0"),
    int16=(dense("int16", constant(ONES, *PER_ROW)), 7, "2.10.0"),
    int16_keeps_axes=(
        dense("int16", constant(ONES, *PER_ROW), batch=(2, 3), keepNumDims=True),
        7,
        "2.19.0",
    ),
    int16_with_bias_type=(
        dense("int16", constant(ONES, 0.1), quantizedBiasType=schema.TensorType.INT64),
        11,
        "2.15.0",
    ),
    int8_by_int4=(dense("int8", constant(ONES, 0.1, kind="int4")), 10, "2.13.0"),
    int16_by_int4=(dense("int16", constant(ONES, 0.1, kind="int4")), 13, "2.18.0"),
    table=(embedding(constant(ONES, 0.1)), 1, "1.13.0"),
    table_per_row=(embedding(constant(ONES, *PER_ROW)), 4, "2.18.0"),
    table_of_int4=(embedding(constant(ONES, 0.1, kind="int4")), 4, "2.18.0"),
    float16=(unary("SIN", "float16"), 2, "2.22.0"),
    float16_without_a_version=(unary("FLOOR", "float16"), 1, "2.20.0"),
    plain_int16=(unary("ABS", "int16"), 4, "2.6.0"),
    bools=(pad("bool"), 5, "2.20.0"),
    product_at_rank_4=(binary("MUL", "int16", [2] * 4, (0.5,)), 4, "2.3.0"),
    product_at_rank_5=(binary("MUL", "int16", [2] * 5, (0.5,)), 4, "2.15.0"),
    sum_by_channel=(binary("ADD", "float32", [2] * 5, repeated=[2]), 1, "2.1.0"),
    sum_by_row=(binary("ADD", "float32", [2] * 5), 1, "2.13.0"),
    difference_at_rank_5=(binary("SUB", "int8", [2] * 5, (0.5,)), 3, "2.8.0"),
    difference_at_rank_6=(binary("SUB", "int8", [2] * 6, (0.5,)), 3, "2.15.0"),
    beyond_the_limit=(binary("DIV", "float32", [2] * 6), 2, "2.22.0"),
    softmax_at_rank_4=(softmax([2] * 4), 3, "2.3.0"),
    softmax_at_rank_5=(softmax([2] * 5), 3, "2.22.0"),
)
def test_the_version_and_the_runtime_follow_from_the_op(case):
    model, version, runtime = case
    lite = rewrite(model)
    assert (list(versions_of(lite).values()), stated_runtime(lite)) == ([version], runtime)
    facts = json.loads(skerry("inspect", "theirs.tflite", "--json").stdout)
    assert facts["tflite"]["oldest_runtime"] == runtime
    lite.load(KERNELS[1]).allocate_tensors()


@pytest.mark.parametrize("flags", [[], ["--quantize=dynamic"], ["--quantize=fp16"]])
def test_a_version_never_falls(flags):
    matrix = constant(weights(64, 32))
    table = schema.FullyConnectedOptionsT()
    model = make_model("FULLY_CONNECTED", [FLOATS, matrix], Value("float32", (2, 64)), table, 13)
    lite = rewrite(model, *flags)
    assert (versions_of(lite)["FULLY_CONNECTED"], stated_runtime(lite)) == (13, "2.18.0")


def test_a_version_survives_integer_quantization():
    np.save("samples.npy", weights(4, 2, 32))
    model = dense("float32", constant(weights(4, 32)), version=11)
    lite = rewrite(model, "--quantize=int8", "--calibration=samples.npy")
    assert versions_of(lite)["FULLY_CONNECTED"] == 11


def test_a_table_that_gets_a_scale_for_each_row():
    lite = rewrite(embedding(constant(weights(64, 32))), "--quantize=dynamic")
    assert (
        max(len(x.quantization.scale) for x in lite.model.subgraphs[0].tensors if x.type == 9) > 1
    )
    assert versions_of(lite) == {"EMBEDDING_LOOKUP": 4}


def test_a_cut_keeps_versions_and_may_need_an_older_runtime():
    model = add_operator(unary("TANH", "float32", 3), "GELU", [FLOATS], FLOATS)
    model.metadata = [schema.MetadataT("min_runtime_version", add_buffer(model, b"2.17.0\0"))]
    assert stated_runtime(rewrite(model)) == "2.17.0"
    part = convert("theirs.tflite", "--output=t1")
    assert (versions_of(part), stated_runtime(part)) == ({"TANH": 3}, "2.3.0")


def test_a_version_that_the_types_explain_follows_an_edit():
    rewrite(unary("SIN", "float16", 2))
    Path("edited.mlir").write_text(Path("text.mlir").read_text().replace("f16", "f32"))
    assert versions_of(convert("edited.mlir")) == {"SIN": 1}


def test_an_unknown_version_is_copied_but_not_interpreted():
    assert versions_of(rewrite(unary("TANH", "float32", 40))) == {"TANH": 40}
    np.save("x.npy", weights(2, 3))
    for source in "theirs.tflite", "text.mlir":
        assert "version 40 of TANH" in refusal(source, "--quantize=dynamic", output="q.tflite")
        done = skerry("run", source, "--feed", "x.npy", "-o", "y.npz")
        assert done.returncode == 1 and "version 40 of TANH" in done.stderr


@pytest.mark.parametrize("version", [1, 40])
def test_only_a_known_version_is_folded(version):
    model = make_model("SIN", [constant(weights(2))], Value("float32", (2,)), version=version)
    rewrite(model)
    folded = skerry("litert-opt", "text.mlir", "-canonicalize")
    assert folded.returncode == 0 and ("tfl.sin" in folded.stdout) == (version == 40)


def test_quantizing_avoids_a_kernel_that_few_runtimes_have():
    for shape, kind in ([2] * 4, "INT16"), ([2] * 5, "FLOAT32"):
        np.save("samples.npy", weights(4, *shape))
        graph = write_graph(trace(tf.nn.softmax, floats(*shape)))
        lite = convert(*graph, "--quantize=int16x8", "--calibration=samples.npy")
        [main] = lite.model.subgraphs
        [logits] = main.operators[lite.ops.index("SOFTMAX")].inputs
        assert main.tensors[logits].type == getattr(schema.TensorType, kind)
