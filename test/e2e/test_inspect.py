import json
import subprocess
from pathlib import Path

import tensorflow as tf
from harness import BATCH, SHAPES, cases, convert, floats, ints, skerry, trace, weights, write_graph


def inspect(*words):
    done = skerry("inspect", *words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def two_layers(x):
    return tf.tanh(x @ weights(100, 50)) @ weights(50, 10)


def test_costs_are_counted():
    model = write_graph(trace(two_layers, floats(BATCH, 100)))
    facts = inspect(*model)
    assert (facts["format"], facts["converts"]) == ("graphdef", True)
    assert facts["source"]["ops"]["MatMul"]["count"] == 2
    assert facts["source"]["weights"] == {"float32": {"count": 5500, "bytes": 22000}}
    for lite in facts["tflite"], inspect(convert(*model).path)["tflite"]:
        assert lite["ops"]["FULLY_CONNECTED"] == {
            "count": 2,
            "weight_bytes": 22000,
            "arithmetic": 11000,
        }
        assert lite["peak_activation_bytes"] == 4 * (100 + 50 + 50)
        assert lite["has_open_sizes"] and lite["quantization"] == "none"


def test_a_saved_model_lists_all_its_signatures():
    facts = inspect(SHAPES)
    assert [signature["key"] for signature in facts["signatures"]] == ["serving_default", "serve"]
    assert "picture  float32[?,24,24,1]" in skerry("inspect", SHAPES).stdout


def test_a_tflite_tells_its_runtime_and_its_quantization():
    lite = convert(*write_graph(trace(two_layers, floats(1, 100))), "--quantize=dynamic")
    facts, model = inspect(lite.path), lite.model
    [stated] = [
        model.buffers[x.buffer].data for x in model.metadata if x.name == b"min_runtime_version"
    ]
    assert facts["tflite"]["oldest_runtime"] == bytes(stated).rstrip(b"\0").decode()
    assert facts["tflite"]["quantization"] == "dynamic" and facts["source"] is None
    assert facts["metadata"]["min_runtime_version"] == 16


def test_obstacles_are_a_result():
    model = write_graph(trace(tf.as_string, floats(2)))
    facts = inspect(*model)
    assert not facts["converts"] and [op["type"] for op in facts["unsupported_ops"]] == ["AsString"]
    assert "does not convert" in skerry("inspect", *model).stdout


@cases(
    layers=(two_layers, [floats(1, 100)], []),
    sign=(lambda x: tf.sign(tf.sin(x)), [floats(4)], ["SIGN"]),
    integers=(tf.add, [ints(4), ints(4)], ["ADD"]),
    floats=(tf.add, [floats(4), floats(4)], []),
    unit_stride=(lambda x: x[1:3, :2], [floats(4, 4)], []),
    long_stride=(lambda x: x[::2, :2], [floats(4, 4)], ["STRIDED_SLICE"]),
    computed_axes=(tf.transpose, [floats(2, 2), ints(2)], ["TRANSPOSE"]),
)
def test_the_ops_off_xnnpack_are_those_that_litert_leaves(case):
    function, inputs, expected = case
    lite = convert(*write_graph(trace(function, *inputs)))
    assert [entry["op"] for entry in inspect(lite.path)["tflite"]["off_xnnpack"]] == expected
    runtime = lite.load()
    runtime.allocate_tensors()
    delegates = [op for op in runtime._get_ops_details() if op["op_name"] == "DELEGATE"]
    delegated = {tensor for op in delegates for tensor in op["outputs"]}
    assert (runtime.get_output_details()[0]["index"] in delegated) == (not expected)


def test_names_stay_text_in_dot():
    name = '</script><img onerror=x> "]; evil [label="\\N &lt;'
    Path("model.pbtxt").write_text(
        'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
        f'node {{ name: {json.dumps(name)} op: "Abs" input: "x"'
        'attr { key: "T" value { type: DT_FLOAT } } }'
    )
    text = skerry("inspect", "model.pbtxt", "--input=x=2", "--dot").stdout
    drawing = json.loads(subprocess.check_output(["dot", "-Tjson"], input=text, text=True))
    nodes = [item for item in drawing["objects"] if "nodes" not in item]
    assert len(nodes) == 3 and len(drawing["edges"]) == 2
    assert [step["text"] for step in nodes[1]["_ldraw_"] if "text" in step] == ["Abs", name]
