"""The file that the writer leaves."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import tensorflow as tf
from harness import (
    BATCH,
    SKERRY,
    Lite,
    cases,
    check,
    convert,
    floats,
    ints,
    refusal,
    schema,
    skerry,
    trace,
    weights,
    write_graph,
)
from lite_files import stated_runtime, versions_of

IMAGE = floats(BATCH, 6, 6, 4)


def large_layers(x):
    """Weights that are written in several pieces, next to ones that share a write."""
    return tf.tanh(tf.tanh(x @ weights(701, 533) * weights(533)) @ weights(533, 3)) @ weights(3, 1)


def test_buffers_are_aligned_and_padded():
    data = Path(
        check(large_layers, floats(1, 701, low=-0.1, high=0.1), tolerance=1e-4).path
    ).read_bytes()
    model, start = schema.Model.GetRootAs(data), np.frombuffer(data, np.uint8).ctypes.data
    buffers = [model.Buffers(n) for n in range(model.BuffersLength())]
    arrays = [buffer.DataAsNumpy() for buffer in buffers if buffer.DataLength()]
    assert len(arrays) == 4 and model.Buffers(0).DataLength() == 0
    for array in arrays:
        offset = array.ctypes.data - start
        assert offset % 16 == 0 and offset + array.size + 16 <= len(data)


def test_only_equal_weights_share_a_buffer():
    same, almost = weights(400, 400), weights(400, 400)
    almost[-1, -1] += 1
    lite = check(lambda x: [x @ same, x @ same.copy(), x @ almost], floats(1, 400))
    assert 2 * same.nbytes < Path(lite.path).stat().st_size < 2.1 * same.nbytes


def test_the_same_input_gives_the_same_bytes():
    model = write_graph(trace(large_layers, floats(1, 701)))
    assert len({Path(convert(*model).path).read_bytes() for _ in range(4)}) == 1


def test_an_output_may_be_an_input_a_constant_or_another_output():
    check(lambda x: [x, tf.range(3.0), tf.range(3.0), (y := -x), y], floats(BATCH))


@cases(
    convolution=(lambda x: tf.nn.conv2d(x, weights(3, 3, 4, 2), 1, "SAME"), IMAGE),
    grouped=(lambda x: tf.nn.conv2d(x, weights(3, 3, 2, 2), 1, "SAME"), IMAGE),
    dilated=(
        lambda x: tf.nn.depthwise_conv2d(x, weights(2, 2, 4, 1), [1] * 4, "SAME", None, [2, 2]),
        floats(1, 6, 6, 4),
    ),
    resize=(lambda x: tf.image.resize(x, [3, 3]), IMAGE),
    wide_integers=(lambda x: x * x + x, ints(3, dtype="int64")),
    rank_5=(lambda x: tf.transpose(x, [4, 2, 0, 3, 1]), floats(2, 2, 2, 2, 2)),
    gelu=(tf.nn.gelu, IMAGE),
)
def test_versions_are_those_of_tensorflows_converter(case):
    converter = tf.lite.TFLiteConverter.from_concrete_functions([trace(*case)], tf.Module())
    Path("theirs.tflite").write_bytes(converter.convert())
    ours, theirs = check(*case), Lite("theirs.tflite", "")
    assert versions_of(ours) == versions_of(theirs)
    assert stated_runtime(ours) == stated_runtime(theirs)


def test_a_failed_write_leaves_the_old_file():
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    model = write_graph(trace(large_layers, floats(1, 701)))
    Path("model.tflite").write_text("old")
    command = [SKERRY, "convert", *model, "-o", "model.tflite"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_file_size)
    assert done.returncode == 1 and "model.tflite: cannot write it" in done.stderr
    assert Path("model.tflite").read_text() == "old"
    assert sorted(os.listdir()) == ["model.pb", "model.tflite"]


def test_writes_through_a_link_and_keeps_permissions():
    Path("real.tflite").touch(mode=0o600)
    Path("model.tflite").symlink_to("real.tflite")
    check(tf.sin, floats(1))
    assert Path("model.tflite").is_symlink() and Path("real.tflite").stat().st_mode & 0o777 == 0o600


def test_places_that_are_not_written():
    model = write_graph(trace(tf.sin, floats(1)))
    Path("folder.tflite").mkdir()
    assert "does not replace" in refusal(*model, output="folder.tflite")
    assert "cannot write it" in refusal(*model, output="missing/model.tflite")
    assert "part of the input" in refusal(*model, "--to", "tflite", output="model.pb")
    assert "does not tell the format" in refusal(*model, output="model.bin")
    assert "no such file or folder" in refusal("absent.pb")


def test_buffers_located_by_offsets_as_in_a_file_over_2_gb():
    inline = check(large_layers, floats(1, 701, low=-0.1, high=0.1), tolerance=1e-4)
    assert skerry("convert", inline.path, "-o", "model.mlir").returncode == 0
    flags = ["-mlir-to-tflite-flatbuffer", "-use-buffer-offset", "-o", "offsets.tflite"]
    assert skerry("flatbuffer_translate", "model.mlir", *flags).returncode == 0
    model = schema.Model.GetRootAs(Path("offsets.tflite").read_bytes())
    buffers = [model.Buffers(n) for n in range(model.BuffersLength())]
    assert not any(buffer.DataLength() for buffer in buffers)
    assert all(buffer.Offset() % 16 == 0 for buffer in buffers)
    assert "oldest runtime    2.14.0" in skerry("inspect", "offsets.tflite").stdout
    x = weights(1, 701) / 10
    results = [
        lite.load().get_signature_runner()(x0=x)["y0"]
        for lite in (inline, Lite("offsets.tflite", ""), convert("offsets.tflite"))
    ]
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)
