"""A model reaches nothing outside its folder, and a conversion that fails loses nothing."""

import ctypes
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import SKERRY, cases, convert, refusal, skerry
from tensorflow.core.protobuf import saved_model_pb2
from texts import FLOAT, call_chain, const, graph, node, placeholder, sine, write
from vocabulary_model import save_vocabulary_model

OUTPUTS = cases(
    tflite=["-o", "out/a.tflite"],
    mlir=["-o", "out/a.mlir"],
    graph=["-o", "out/a.pb"],
    saved_model=["-o", "out/a", "--to", "saved_model"],
)


def assert_refused_everywhere(model, cause):
    np.save("in.npy", np.int64([0]))
    assert cause in refusal(model)
    assert cause in refusal(model, "--to", "saved_model", output="copy")
    assert cause in skerry("run", model, "--feed", "in.npy", "-o", "out.npz").stderr


@pytest.mark.parametrize("name", ["../../words.txt", "a/../../../words.txt", "{}/words.txt"])
def test_asset_name_that_leads_outside(name):
    file = save_vocabulary_model() / "saved_model.pb"
    message = saved_model_pb2.SavedModel.FromString(file.read_bytes())
    message.meta_graphs[0].asset_file_def[0].filename = name.format(Path.cwd())
    file.write_bytes(message.SerializeToString())
    Path("model/assets/a").mkdir()
    assert_refused_everywhere("model", "is not one of the model's assets")


def test_asset_that_links_outside():
    asset = save_vocabulary_model() / "assets/words.txt"
    asset.unlink()
    asset.symlink_to("../../words.txt")
    assert_refused_everywhere("model", "outside the model")


@pytest.mark.parametrize(
    "part", ["saved_model.pb", "variables/variables.index", "assets/words.txt"]
)
def test_part_that_is_a_pipe(part):
    file = save_vocabulary_model() / part
    file.unlink()
    os.mkfifo(file)
    assert_refused_everywhere("model", "it is a pipe or a device")


def test_a_graph_cannot_read_a_file_of_its_choice():
    Path("number.txt").write_text("7")
    nodes = [
        const("name", [], "number.txt"),
        node("text", "ReadFile", "name"),
        node("number", "StringToNumber", "text"),
        node("y", "AddV2", "x", "number", T=FLOAT),
    ]
    model = write("model.pbtxt", graph(placeholder(), *nodes))
    assert "ReadFile" in refusal(model)
    assert "tf.ReadFile" in Path(convert(model, output="out.mlir").path).read_text()
    np.save("in.npy", np.float32([0]))
    assert "ReadFile" in skerry("run", model, "--feed", "in.npy", "-o", "out.npz").stderr


def test_a_graph_cannot_fill_a_table_from_a_file_of_its_choice():
    int64, string = "type: DT_INT64", "type: DT_STRING"
    columns = {"key_index": "i: -1", "value_index": "i: -2"}
    nodes = [
        const("name", [], write("words.txt", "word\n")),
        node("table", "HashTableV2", key_dtype=int64, value_dtype=string),
        node("fill", "InitializeTableFromTextFileV2", "table", "name", **columns),
        node("key", "Cast", "x", SrcT=FLOAT, DstT=int64),
        node("y", "LookupTableFindV2", "table", "key", "name", Tin=int64, Tout=string),
    ]
    model = write("model.pbtxt", graph(placeholder(), *nodes))
    assert_refused_everywhere(model, "is not one of the model's assets")


def contents(folder="out"):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def write_old_output(flags):
    Path("out").mkdir()
    assert skerry("convert", write("old.pbtxt", sine()), *flags).returncode == 0
    return contents()


def find_written_folder(flags):
    return Path(flags[1] if "saved_model" in flags else "out")


def convert_large(flags, prepare):
    nodes = const("c", [100_000], 1.0, 2.0), node("y", "AddV2", "x", "c", T=FLOAT)
    command = [SKERRY, "convert", write("new.pbtxt", graph(placeholder(), *nodes)), *flags]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=prepare, timeout=60)


def fill_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


def obey_permissions():
    """Root would write anyway, so the child gives up that right."""
    drop_capability, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


@OUTPUTS
def test_percent_sign_in_the_folder(case):
    Path("100%").mkdir()
    flags = [flag.replace("out/", "100%/") for flag in case]
    assert skerry("convert", write("sine.pbtxt", sine()), *flags).returncode == 0
    assert list(Path("100%").iterdir()) == [Path(flags[1])]


@OUTPUTS
def test_full_disk(case):
    old = write_old_output(case)
    done = convert_large(case, fill_disk)
    assert done.returncode == 1 and f"{case[1]}: cannot write it" in done.stderr
    assert contents() == old


@OUTPUTS
def test_read_only_folder(case):
    old = write_old_output(case)
    folder = find_written_folder(case)
    folder.chmod(0o555)
    done = convert_large(case, obey_permissions)
    folder.chmod(0o755)
    assert done.returncode == 1 and f"{case[1]}: cannot write it" in done.stderr
    assert contents() == old


@OUTPUTS
@pytest.mark.release_only  # too large for a build that is not optimized
@pytest.mark.parametrize("kill", [signal.SIGKILL, signal.SIGTERM])
def test_kill(case, kill):
    old, folder = write_old_output(case), find_written_folder(case)
    unchanged = folder.stat().st_mtime_ns
    slow = write("slow.pbtxt", call_chain(17, calls=2))
    with subprocess.Popen([SKERRY, "convert", slow, *case]) as process:
        while process.poll() is None and folder.stat().st_mtime_ns == unchanged:
            pass
        process.send_signal(kill)
    assert process.returncode == -kill
    assert old.items() <= contents().items()
