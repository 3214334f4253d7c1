import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
import skerry
import tensorflow as tf
from harness import ROOT, SHAPES, Input, assert_close, convert, floats, save, trace, write_graph

PICTURES = np.random.default_rng(0).random([6, 24, 24, 1], "float32")


def graph_of(function, *inputs):
    return trace(function, *inputs).graph.as_graph_def().SerializeToString()


def test_paths_and_bytes_give_the_same_model():
    summary = skerry.convert(SHAPES, Path("-odd name.tflite"))
    contents = skerry.convert(str(SHAPES))
    assert contents == Path("-odd name.tflite").read_bytes() and summary["bytes"] == len(contents)
    assert skerry.inspect(contents)["tflite"] == skerry.inspect("-odd name.tflite")["tflite"]


@pytest.mark.parametrize("feed", [PICTURES, [PICTURES], {"picture": PICTURES.astype(float)}])
def test_run_gives_what_tensorflow_does(feed):
    answers = tf.saved_model.load(SHAPES).signatures["serving_default"](picture=PICTURES)
    assert_close(skerry.run(SHAPES, feed), answers)


def test_a_part_of_a_graph_can_be_chosen():
    graph = graph_of(lambda x, y: x * y, floats((1, 2), 2), floats(2))
    lite = skerry.convert(graph, inputs={"x0": (3, 2)}, constants={"x1": [0.1, -2]}, outputs="y0")
    assert_close(skerry.run(lite, np.ones([3, 2])), {"y0": np.float32([[0.1, -2]] * 3)})
    assert skerry.inspect(lite)["signatures"][0]["inputs"][0]["shape"] == [3, 2]


@pytest.mark.parametrize("word", ["Train", b"Train", "[a, b]"])
def test_a_constant_string_stays_as_it_is(word):
    graph = graph_of(
        lambda x, text: tf.where(text == word, x, -x), floats(), Input((), "string", 0, 0)
    )
    assert skerry.run(graph, np.float32(2), constants={"x1": word}, outputs="y0") == {"y0": 2}


def test_a_constant_matrix_keeps_its_shape():
    graph = graph_of(tf.multiply, floats(), floats(2, 3))
    with pytest.raises(skerry.SkerryError, match=r"cannot be \[3,2\]"):
        skerry.convert(graph, constants={"x1": np.ones([3, 2])})


def test_a_list_feeds_the_chosen_signature():
    functions = {"a": trace(tf.add, floats(), floats()), "b": trace(tf.negative, floats())}
    lite = skerry.convert(save(tf.Module(), functions))
    assert skerry.run(lite, [np.float32(2)], signature="b") == {"y0": -2}


def test_calibration_takes_any_iterable():
    np.save("pictures.npy", PICTURES)
    forms = "pictures.npy", PICTURES, {"picture": PICTURES}, ([x[None]] for x in PICTURES)
    assert len({skerry.convert(SHAPES, quantize="int8", calibration=x) for x in forms}) == 1
    with pytest.raises(skerry.SkerryError, match="no samples"):
        skerry.convert(SHAPES, quantize="int8", calibration=iter([]))


def test_an_error_carries_the_unsupported_ops():
    with pytest.raises(skerry.UnsupportedOpsError, match="AsString") as caught:
        skerry.convert(graph_of(tf.as_string, floats(2)), "model.tflite")
    [op] = pickle.loads(pickle.dumps(caught.value)).unsupported_ops
    assert (op.type, op.count, op.is_custom) == ("AsString", 1, False)
    assert not Path("model.tflite").exists()


def test_verify_raises_on_a_difference():
    sine = graph_of(tf.sin, floats(4))
    assert skerry.verify(sine, skerry.convert(sine), data=[np.ones(4)] * 3)["runs"] == 3
    with pytest.raises(skerry.MismatchError) as caught:
        skerry.verify(sine, graph_of(tf.cos, floats(4)))
    assert not caught.value.verification["outputs"][0]["passes"]


def test_an_unknown_keyword_raises():
    with pytest.raises(TypeError, match="quantise"):
        skerry.convert(SHAPES, quantise="int8")


def test_ctrl_c_stops_an_endless_run():
    endless = trace(lambda x: tf.while_loop(lambda x: x < 2, lambda x: [tf.sin(x)], [x]), floats())
    path, *_ = write_graph(endless)
    script = f"""if True:
        import signal, skerry
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print(flush=True)
        skerry.run({path!r}, {{"x0": 1.0}})"""
    command = [
        sys.executable,
        "-c",
        f"import sys; sys.path.insert(0, {str(ROOT / 'python')!r})\n{script}",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]


def test_outputs_whose_tensors_share_a_name():
    model = convert(*write_graph(trace(lambda x: (-x, x * x), floats(2)))).model
    for tensor in model.subgraphs[0].tensors[1:]:
        tensor.name = "same"
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    outputs = skerry.run(bytes(builder.Output()), {"x0": np.float32([1, 2])})
    assert {key: y.tolist() for key, y in outputs.items()} == {"y0": [-1, -2], "y1": [1, 4]}
