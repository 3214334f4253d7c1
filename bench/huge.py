"""Convert a SavedModel with more weights than a flatbuffer can hold, and run it in LiteRT."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from measuring import FOLDER, SKERRY, median_run, print_head, print_row
from numpy.typing import NDArray

LAYERS, WIDTH = 10, 8192


def weights_of(layer: int) -> NDArray[np.float32]:
    uniform = np.random.default_rng(layer).random((WIDTH, WIDTH), np.float32)
    return (uniform - np.float32(0.5)) * np.float32(4 / WIDTH**0.5)


def make_model(folder: Path) -> None:
    """The graph never runs, and the checkpoint is written one layer at a time."""
    import tensorflow as tf

    v1 = tf.compat.v1
    with tf.Graph().as_default():
        y = x = v1.placeholder(tf.float32, [1, WIDTH])
        for layer in range(LAYERS):
            y = tf.tanh(y @ v1.get_variable(f"layer_{layer}", [WIDTH, WIDTH]))
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
        meta_graph = v1.train.Saver().export_meta_graph()
    meta_graph.meta_info_def.tags.append("serve")
    meta_graph.signature_def["serving_default"].CopyFrom(signature)

    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    (folder / "variables").mkdir(parents=True)
    (folder / "saved_model.pb").write_bytes(
        SavedModel(meta_graphs=[meta_graph]).SerializeToString()
    )
    shards = [str(folder / "shards" / str(layer)) for layer in range(LAYERS)]
    for layer, shard in enumerate(shards):
        tf.raw_ops.SaveV2(
            prefix=shard,
            tensor_names=[f"layer_{layer}"],
            shape_and_slices=[""],
            tensors=[weights_of(layer)],
        )
    prefix = str(folder / "variables" / "variables")
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=shards, destination_prefix=prefix)


def largest_error(converted: Path) -> float:
    """LiteRT's result beside NumPy's."""
    from ai_edge_litert.interpreter import Interpreter

    x = np.linspace(-1, 1, WIDTH, dtype=np.float32)[None]
    y = Interpreter(str(converted)).get_signature_runner()(x=x)["y"]
    for layer in range(LAYERS):
        x = np.tanh(x @ weights_of(layer))
    np.testing.assert_allclose(y, x, atol=1e-4)
    return float(np.abs(y - x).max())


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        model, copies, converted = (Path(scratch, name) for name in ("model", "copy", "m.tflite"))
        make_model(model)
        copies.mkdir()
        copy = median_run("cp", "--reflink=never", *(model / "variables").iterdir(), copies)
        shutil.rmtree(copies)
        ours = median_run(SKERRY, "convert", model, "-o", converted)
        print_head("Output", "skerry", "`cp`", "Memory", "Largest error in LiteRT")
        print_row(
            f"{converted.stat().st_size / 1e9:.1f} GB",
            f"{ours.seconds:.1f} s",
            f"{copy.seconds:.1f} s",
            f"{ours.megabytes:.0f} MB",
            f"{largest_error(converted):.0e}",
        )


if __name__ == "__main__":
    main()
