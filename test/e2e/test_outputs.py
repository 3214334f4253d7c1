"""An output replaces what it is meant to, and nothing else."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import SHAPES, SKERRY, cases, convert, refusal, skerry
from texts import sine, write
from vocabulary_model import save_vocabulary_model

OWN_FILES = {"saved_model.pb", "fingerprint.pb", "assets/words.txt"}
OTHER_FILES = """train.py .git/HEAD assets.extra/warmup assets/notes.txt variables/checkpoint
    variables/variables.index.bak debug/log.txt""".split()


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def add_files(folder, names):
    for name in names:
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_text("mine")


def to_saved_model(model, output="out"):
    convert(model, "--to", "saved_model", output=output)


def save_asset_model(path="model", text="a b", step=1):
    """Its init op reads an asset in a way that a conversion cannot fold. It gives word `step`."""
    v1, words = tf.compat.v1, Path("words.txt").absolute()
    words.write_text(text)
    with tf.Graph().as_default(), v1.Session() as session:
        asset, stored = tf.constant(str(words)), tf.Variable("")
        x, offset = v1.placeholder(tf.int32, []), tf.Variable(step)
        y = tf.raw_ops.StringSplitV2(input=[stored], sep=" ").values[x + offset]
        session.run(v1.global_variables_initializer())
        signatures = {"serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": y})}
        fill = tf.group(stored.assign(tf.io.read_file(asset)))
        builder = v1.saved_model.Builder(path)
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, [asset], main_op=fill)
        builder.save()
    return Path(path)


def look_up(folder):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        ports = loaded.signature_def["serving_default"]
        return session.run(ports.outputs["y"].name, {ports.inputs["x"].name: 0})


def save_old_and_new():
    """Their assets have one name, and only the right graph finds "old" or "new" in each."""
    old, new = save_asset_model("out", "wrong old"), save_asset_model("new", "new wrong", step=0)
    (old / "fingerprint.pb").write_bytes(b"\x08\x01")
    return old, new.absolute()


def trace_calls(options, *words):
    """Runs skerry under strace, and returns its exit status and the calls."""
    if subprocess.run(["strace", "-o", os.devnull, "true"]).returncode != 0:
        pytest.skip("this machine does not allow tracing")
    done = subprocess.run(["strace", "-f", "-o", "calls.txt", *options, SKERRY, *words])
    return done.returncode, Path("calls.txt").read_text()


@pytest.mark.parametrize("output", ["../out", ".", "../link/"])
def test_a_saved_model_replaces_only_its_own_entries(output, monkeypatch):
    old, new = save_old_and_new()
    stale = ["saved_model.pbtxt", "keras_metadata.pb", "debug/saved_model_debug_info.pb"]
    add_files(old, OTHER_FILES + stale)
    Path("link").symlink_to(old)
    monkeypatch.chdir(old)
    to_saved_model(new, output)
    files = contents()
    assert files.keys() == OWN_FILES | set(OTHER_FILES)
    assert {files[name] for name in OTHER_FILES} == {b"mine"}
    assert look_up(Path.cwd()) == b"new" and Path("../link").is_symlink()


def test_the_old_models_assets_go():
    to_saved_model(write("sine.pbtxt", sine()), save_vocabulary_model("out"))
    assert contents("out").keys() == {"saved_model.pb", "fingerprint.pb"}


def test_an_asset_does_not_replace_a_file_of_the_user():
    to_saved_model(write("sine.pbtxt", sine()))
    add_files("out", ["assets/words.txt"])
    model, before = save_asset_model(), contents("out")
    assert "not the old model's" in refusal(model, "--to", "saved_model", output="out")
    assert contents("out") == before


def test_nothing_behind_a_link_changes():
    old, new = save_old_and_new()
    Path("shared").mkdir()
    for name in "variables", "assets", "saved_model.pb":
        (old / name).rename(f"shared/{name}")
        (old / name).symlink_to(f"../shared/{name}")
    before = contents("shared")
    assert "behind a link" in refusal(new, "--to", "saved_model", output=old)
    to_saved_model(write("sine.pbtxt", sine()))
    assert contents("shared") == before and not any((old / "variables").iterdir())


def test_a_folder_that_is_no_model_is_left_alone():
    add_files("notes", ["a.txt"])
    assert "does not replace it" in refusal(SHAPES, "--to", "saved_model", output="notes")


@pytest.mark.parametrize("calls", ["/^rename", "/^unlink"])
def test_a_kill_at_any_step_leaves_the_old_model_or_the_new(calls):
    old, new = save_old_and_new()
    stamp, seen = (old / "fingerprint.pb").read_bytes(), set()
    for step in itertools.count(1):
        copy = Path(shutil.copytree(old, f"out{step}"))
        kill = ["-e", f"inject={calls}:signal=KILL:when={step}"]
        status, _ = trace_calls(kill, "convert", new, "--to", "saved_model", "-o", copy)
        seen.add(word := look_up(copy))
        if (copy / "fingerprint.pb").exists():
            assert ((copy / "fingerprint.pb").read_bytes() == stamp) == (word == b"old")
        if status == 0:
            break
    assert seen == {b"old", b"new"}


@cases(file=["-o", "out.tflite"], folder=["-o", "out", "--to", "saved_model"])
def test_a_replacement_is_on_the_disk_before_the_rename(case):
    assert skerry("convert", SHAPES, *case).returncode == 0
    _, calls = trace_calls(["-e", "trace=fdatasync,/^rename"], "convert", SHAPES, *case)
    before_each_rename = calls.split(" rename")[:-1]
    assert before_each_rename and all("fdatasync(" in part for part in before_each_rename)


def test_the_fingerprint_tells_models_apart():
    def fingerprint(model):
        to_saved_model(model)
        return tf.saved_model.experimental.read_fingerprint("out")

    model = save_asset_model()
    first, again = fingerprint(model), fingerprint(model)
    reweighted = fingerprint(save_asset_model("other", step=0))
    assert first == again and first.singleprint() != reweighted.singleprint()
    assert first.saved_model_checksum != reweighted.saved_model_checksum
    assert first.signature_def_hash == reweighted.signature_def_hash
    assert first.signature_def_hash != fingerprint(SHAPES).signature_def_hash
    assert first.saved_object_graph_hash == first.checkpoint_hash == 0


@cases(
    model="convert model --to saved_model -o model",
    link_to_model="convert model --to saved_model -o link",
    model_behind_links="convert links --to saved_model -o model",
    asset="convert model --to mlir -o model/assets/words.txt",
    fingerprint="convert model -o model/fingerprint.pb",
    checkpoint="run model --feed x.npy -o model/variables/variables.index",
    feed="run a.pbtxt --feed x.npy -o ./x.npy",
    calibration="convert a.pbtxt --quantize int8 --calibration x.npy --to tflite -o x.npy",
    one_of_the_samples="convert a.pbtxt --data samples --to tflite -o samples/x.npy",
    report_on_samples="convert a.pbtxt --data x.npy -o a.tflite --report samples.html",
    report_on_data="verify a.pbtxt a.pbtxt --data x.npy --report samples.html",
    report_on_output="convert a.pbtxt --to tflite -o a.html --report samples/../a.html",
    report_linked_to_output="convert a.pbtxt -o a.tflite --report output.html",
    translation="tf-mlir-translate --graphdef-to-mlir a.pbtxt -o a.pbtxt",
)
def test_an_output_may_not_be_another_file_of_the_command(case):
    model = save_vocabulary_model()
    Path("link").symlink_to(model)
    shutil.copytree(model.absolute(), "links", copy_function=os.symlink)
    write("a.pbtxt", sine())
    Path("samples").mkdir()
    for path in "x.npy", "samples/x.npy":
        np.save(path, np.float32([[0]]))
    Path("samples.html").symlink_to("x.npy")
    Path("output.html").symlink_to("a.tflite")
    before = contents()
    done = skerry(*case.split())
    assert "part of the input" in done.stderr or "the report would replace" in done.stderr
    assert done.returncode == 1 and contents() == before


def test_an_output_may_lie_beside_the_input():
    model = Path(shutil.copytree(SHAPES, "out/model"))
    Path("out/saved_model.pb").touch()
    for _ in range(2):
        convert(model, output=model / "model.tflite")
        to_saved_model(model, "out")
    assert contents(SHAPES).items() < contents(model).items()


def test_a_link_to_nothing_yet_stays_a_link():
    Path("latest.tflite").symlink_to("first.tflite")
    convert(SHAPES, output="latest.tflite")
    assert Path("latest.tflite").is_symlink() and Path("first.tflite").is_file()


def test_tf_opt_keeps_its_output_when_it_fails():
    broken = write("a.mlir", "func.func @f() {")
    assert skerry("tf-opt", broken, "-o", broken).returncode == 1
    assert Path(broken).read_text() == "func.func @f() {"
    right = write("b.mlir", "func.func @f() { return }")
    for output in right, os.devnull:
        assert skerry("tf-opt", right, "-o", output).returncode == 0
    assert Path(right).read_text().startswith("module {")
