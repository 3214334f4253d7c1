"""Files as people really have them: edited on Windows, kept in caches, or not models at all."""

import hashlib
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import cases, convert, refusal, run
from texts import FLOAT, graph, node, placeholder, sine, write
from vocabulary_model import save_vocabulary_model

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
WEB_PAGE = b"\n<!DOCTYPE html>\n<html><body>404</body></html>"
ONNX = b"\x08\x08\x12\x07pytorch\x3a\x06\x12\x04main\x42\x02\x10\x11"
NAMES = ["model.pb", "model.pbtxt", "model.tflite", "model.mlir", "model"]


def converted(model):
    return Path(convert(model, output="out.tflite").path).read_bytes()


def test_mlir_as_editors_save_it():
    text = Path(convert(write("model.pbtxt", sine()), output="a.mlir").path).read_bytes()
    Path("b c.MLIR").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert converted("b c.MLIR") == converted("a.mlir")


@cases(
    syntax='"tf.Neg"(%y) : (tensor<2xf32>) -> tensor<2xf32>',
    shapes='"tf.MatMul"(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>',
    callee='"tf.LegacyCall"(%x) {f = @other} : (tensor<2xf32>) -> tensor<2xf32>',
)
def test_an_error_in_mlir_names_the_file_once(case):
    text = f"""func.func private @other(%x: tensor<2xf32>) -> tensor<2xf32> {{
      %0 = "tf.LegacyCall"(%x) {{f = @main}} : (tensor<2xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32> }}
    func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {{
      %0 = {case}
      return %0 : tensor<2xf32> }}"""
    assert refusal(write("edited.mlir", text)).count("edited.mlir") == 1


@pytest.mark.parametrize("name", ["A.PB", "A.PBTXT", "A.MLIR", "A.TFLITE"])
def test_spaces_and_other_scripts_in_paths_and_names(name):
    Path("мои модели").mkdir()
    text = graph(placeholder("вход 1"), node("出力 é", "Neg", "вход 1", T=FLOAT))
    path = convert(write("model.pbtxt", text), output=f"мои модели/{name}").path
    [(key, value)] = run(path, {"вход 1": np.float32([2])}).items()
    assert value == [-2]
    assert key == "出力 é" or ".PB" in name  # TensorFlow takes only ASCII for a node's name


def test_a_cache_of_links():
    expected = converted(save_vocabulary_model("cache/snapshots/1 a"))
    Path("cache/blobs").mkdir()
    for file in [path for path in Path("cache/snapshots").rglob("*") if path.is_file()]:
        blob = file.rename(Path("cache/blobs", hashlib.sha1(file.read_bytes()).hexdigest()))
        file.symlink_to(os.path.relpath(blob, file.parent))
    Path("latest").symlink_to("cache/snapshots/1 a")
    assert converted("latest") == converted("latest/saved_model.pb") == expected


def test_vocabulary_with_crlf():
    model = save_vocabulary_model()
    expected = converted(model)
    (model / "assets/words.txt").write_bytes(b"zero\r\none\r\ntwo\r\n")
    assert converted(model) == expected


@cases(
    lfs=(LFS_POINTER, "it is a Git LFS pointer"),
    html=(WEB_PAGE, "it is a web page"),
    onnx=(ONNX, "it is an ONNX model"),
    hdf5=(b"\x89HDF\r\n\x1a\n" + bytes(8), "it is an HDF5 file"),
)
def test_says_what_a_file_is_whatever_its_name(case):
    contents, kind = case
    for name in NAMES:
        Path(name).write_bytes(contents)
        assert f"{name}: {kind}" in refusal(name, output="out.tflite")


def test_empty_file():
    assert "it is empty" in refusal(write("model.pb", ""))


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_archive(kind):
    archive = shutil.make_archive("a:b", kind, base_dir=write("model.pbtxt", sine()))
    assert "it is an archive" in refusal(archive)
    assert "it is an archive" in refusal(Path(archive).rename("model.pb"))


def test_model_under_the_wrong_name():
    model = save_vocabulary_model()
    Path(convert(model).path).rename("lite.pb")
    assert "ends in .tflite" in refusal("lite.pb")
    (model / "saved_model.pb").rename("graph.pb")
    assert "Name it saved_model.pb" in refusal("graph.pb")
    Path(convert(write("a.pbtxt", sine()), output="a.pb").path).rename(model / "saved_model.pb")
    assert "it is a bare GraphDef" in refusal(model)


def test_bare_checkpoint():
    stem = tf.train.Checkpoint(w=tf.Variable([1.0, 2.0])).save("training/ckpt")
    for path in ["training", stem, *Path("training").iterdir()]:
        assert "it is a checkpoint" in refusal(path)


@pytest.mark.parametrize(
    "part",
    [
        "saved_model.pb",
        "variables/variables.index",
        "variables/variables.data-00000-of-00001",
        "assets/words.txt",
    ],
)
def test_part_that_git_did_not_fetch(part):
    model = save_vocabulary_model()
    (model / part).write_bytes(LFS_POINTER)
    assert f"{part}: it is a Git LFS pointer" in refusal(model)


def test_saved_model_without_its_variables():
    model = save_vocabulary_model()
    shutil.rmtree(model / "variables")
    assert "the model needs its variables" in refusal(model)
