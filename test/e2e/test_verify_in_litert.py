"""Verification in LiteRT, which the Python package brings."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import flatbuffers
import harness
import numpy as np
import pytest
import skerry
import tensorflow as tf
from harness import BATCH, ROOT, SHAPES, SKERRY, Input, floats, save, trace, weights

BOTH = "LiteRT 2.4.1 with XNNPACK and without"
UNIX_TIMES = np.linspace(1.6e9, 1.8e9, 50, dtype="float32")


@pytest.fixture
def program_has_litert(monkeypatch):
    monkeypatch.setenv("SKERRY_PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))


def graph_of(function, *inputs):
    return trace(function, *inputs).graph.as_graph_def().SerializeToString()


def their_file(function, *inputs):
    traced = trace(function, *inputs)
    return tf.lite.TFLiteConverter.from_concrete_functions([traced], tf.Module()).convert()


def edit(lite, change):
    model, builder = harness.schema.ModelT.InitFromPackedBuf(lite, 0), flatbuffers.Builder()
    change(model)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def mismatch(*models, **options):
    with pytest.raises(skerry.MismatchError) as caught:
        skerry.verify(*models, **options)
    return caught.value


def verified(model, **options):
    return skerry.convert(model, "model.tflite", verify=True, **options)["verification"]


def endless_file():
    def spin(x):
        return tf.while_loop(lambda x: x < 100, lambda x: [tf.sin(x)], [x])

    return skerry.convert(graph_of(spin, floats()), outputs="y0")


def test_the_verdict_names_the_runtime(monkeypatch):
    assert verified(SHAPES)["runtime"] == BOTH
    assert "on skerry's evaluator" in harness.convert(SHAPES, "--verify").summary
    monkeypatch.setenv("SKERRY_PYTHON", "")
    assert verified(SHAPES)["runtime"] == "skerry's evaluator"


def test_a_fault_of_one_kernel():
    error = mismatch(
        graph_of(tf.sin, floats(50)), their_file(tf.sin, floats(50)), data=[UNIX_TIMES]
    )
    assert error.verification["outputs"][0]["runtime"] == "LiteRT with XNNPACK"
    assert "comes from LiteRT's kernels" in str(error)


def test_two_tflite_files_meet_the_same_kernels():
    sine = their_file(tf.sin, floats(50))
    assert skerry.verify(sine, sine, data=[UNIX_TIMES])["runtime"] == BOTH
    assert mismatch(sine, their_file(tf.cos, floats(50))).verification["runtime"] == BOTH


def test_the_first_node_that_differs_is_named():
    right, wrong = (
        graph_of(lambda x, k=k: tf.tanh(tf.multiply(tf.exp(x), k, "scaled")), floats(9))
        for k in (2.0, 3.0)
    )
    assert (
        mismatch(right, skerry.convert(wrong)).verification["first_difference"]["node"] == "scaled"
    )


def test_a_file_that_does_not_load():
    right = skerry.convert(SHAPES)
    future = edit(right, lambda model: setattr(model.operatorCodes[0], "version", 99))
    for models in (SHAPES, future), (future, right):
        assert "does not load it" in mismatch(*models).verification["failure"]


def test_a_file_that_never_ends():
    error = mismatch(graph_of(tf.sin, floats()), endless_file(), time_limit=0.5)
    assert "time limit of 0.5 s" in str(error) and "--time-limit" in str(error)


def start_endless_verification():
    """The program, and its child for XNNPACK once that has loaded the model."""
    Path("endless.tflite").write_bytes(endless_file())
    command = [SKERRY, "verify", "endless.tflite", "endless.tflite", "--data", "x.npy"]
    np.save("x.npy", np.float32([1]))
    program = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while program.poll() is None:
        children = Path(f"/proc/{program.pid}/task/{program.pid}/children").read_text().split()
        if children and "endless.tflite" in Path(f"/proc/{children[0]}/maps").read_text():
            return program, list(map(int, children))
        time.sleep(0.02)
    pytest.fail(program.stderr.read())


def test_a_crash(program_has_litert):
    program, children = start_endless_verification()
    os.kill(children[0], signal.SIGSEGV)
    message = program.communicate()[1]
    assert program.returncode == 1 and "XNNPACK crashes on it: Segmentation fault" in message


@pytest.mark.parametrize("kill", [signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_the_program(kill, program_has_litert):
    def is_running(child):
        try:
            return "zombie" not in Path(f"/proc/{child}/status").read_text()
        except OSError:
            return False

    program, children = start_endless_verification()
    program.send_signal(kill)
    program.communicate()
    for _ in range(1000):
        if not any(map(is_running, children)):
            return
        time.sleep(0.02)
    pytest.fail("LiteRT still runs")


def test_a_python_without_litert_is_no_verdict(monkeypatch):
    monkeypatch.setenv("SKERRY_PYTHON", "/no/python")
    with pytest.raises(skerry.SkerryError, match="LiteRT does not start in /no/python") as caught:
        verified(SHAPES)
    assert not isinstance(caught.value, skerry.MismatchError)


def test_nothing_is_imported_from_the_working_folder(program_has_litert):
    Path("numpy.py").write_text("raise SystemExit")
    assert BOTH in harness.convert(SHAPES, "--verify").summary


def test_state_that_signatures_share():
    def counter(path, is_shared):
        module = tf.Module()
        module.total, module.other = tf.Variable(0.0), tf.Variable(0.0)
        written = module.total if is_shared else module.other
        signatures = {
            "a_read": trace(lambda x: module.total + x, floats()),
            "b_write": trace(written.assign_add, floats()),
        }
        return save(module, signatures, path)

    shared = counter("shared", True)
    assert verified(shared)["runtime"] == BOTH
    outputs = mismatch(shared, skerry.convert(counter("apart", False))).verification["outputs"]
    assert [output["passes"] for output in outputs] == [False, True]


def test_strings():
    module = tf.Module()
    words = tf.lookup.KeyValueTensorInitializer(["a", "", "b\0c"], np.int64([1, 2, 3]))
    module.table = tf.lookup.StaticHashTable(words, -1)
    look_up = trace(lambda x: (module.table.lookup(x), x[::-1]), Input((BATCH,), "string", 0, 0))
    report = verified(save(module, look_up))
    assert report["runtime"] == BOTH and report["runs"] == 4


@pytest.mark.parametrize("mode, io_type", [("int8", "uint8"), ("int16x8", "int16")])
def test_quantized_ports_and_the_report(mode, io_type):
    graph, data = graph_of(lambda x: x @ weights(5, 70), floats(BATCH, 5)), weights(20, 1, 5)
    options = {"quantize": mode, "io_type": io_type, "calibration": data}
    summary = skerry.convert(graph, "model.tflite", verify=True, **options)
    for report in summary["verification"], summary["quantization"]:
        assert report["runtime"] == BOTH and 0 < report["outputs"][0]["error"] < 0.02


def test_a_quantized_model_that_crashes_litert_is_not_written(monkeypatch):
    Path("faulty/ai_edge_litert").mkdir(parents=True)
    Path("faulty/ai_edge_litert/__init__.py").write_text("__version__ = '0'")
    Path("faulty/ai_edge_litert/interpreter.py").write_text(
        "import os, unittest.mock\n"
        "OpResolverType, Interpreter = unittest.mock.Mock(), lambda *_, **__: os.abort()"
    )
    monkeypatch.syspath_prepend(Path("faulty").absolute())
    with pytest.raises(skerry.MismatchError, match=r"quantized model: LiteRT .* crashes on it"):
        skerry.convert(SHAPES, "a.tflite", quantize="int8", calibration=weights(2, 24, 24, 1))
    assert not Path("a.tflite").exists()


def test_random_outputs_are_left_to_the_evaluator():
    def noisy(other):
        return graph_of(lambda x: (x + tf.random.normal([4]), other(x)), floats(4))

    assert "random numbers" in verified(noisy(tf.sin))["notes"][0]
    outputs = mismatch(noisy(tf.sin), skerry.convert(noisy(tf.cos))).verification["outputs"]
    assert [output["passes"] for output in outputs] == [True, False]


def test_a_kernel_that_litert_lacks():
    """Only XNNPACK has this custom op of MediaPipe's."""

    def make_custom(model):
        [code], [op] = model.operatorCodes, model.subgraphs[0].operators
        code.builtinCode = code.deprecatedBuiltinCode = harness.schema.BuiltinOperator.CUSTOM
        code.customCode, code.version = "Convolution2DTransposeBias", 1
        _, filters, x, bias = op.inputs
        op.inputs, op.builtinOptionsType, op.builtinOptions = [x, filters, bias], 0, None
        op.customOptions = np.int32([1, 2, 2]).view("uint8")  # SAME, and the strides

    def upsample(x):
        return tf.nn.conv2d_transpose(x, weights(2, 2, 3, 5), [1, 8, 8, 3], 2) + weights(3)

    graph = graph_of(upsample, floats(1, 4, 4, 5))
    report = skerry.verify(graph, edit(skerry.convert(graph), make_custom))
    assert report["runtime"] == "LiteRT 2.4.1 with XNNPACK" and "no kernel" in report["notes"][0]


def test_a_convolution_may_refuse_an_empty_input():
    image = floats(BATCH, (4, 6), (4, 6), 3)
    report = verified(graph_of(lambda x: tf.nn.conv2d(x, weights(3, 3, 3, 2), 1, "SAME"), image))
    assert report["notes"] == ["LiteRT takes no empty input for this model"]
