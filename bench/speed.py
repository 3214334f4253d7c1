"""Time skerry beside TensorFlow's converter and a file copy, on models that this script makes."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from chart import Bars, draw
from measuring import FOLDER, SKERRY, median_run, print_head, print_row, run

CHART = FOLDER / "speed.svg"


def transformer(keras: Any, depth: int, width: int) -> Any:
    layers = keras.layers
    tokens = keras.Input([128], dtype="int32")
    x = layers.Embedding(30522, width)(tokens)
    for _ in range(depth):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(width // 64, 64)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(width)(layers.Dense(4 * width, "gelu")(x)))
    return keras.Model(tokens, x)


MODELS: dict[str, Callable[[Any], Any]] = {
    "MobileNetV2": lambda keras: keras.applications.MobileNetV2(weights=None),
    "EfficientNetB0": lambda keras: keras.applications.EfficientNetB0(weights=None),
    "ResNet50": lambda keras: keras.applications.ResNet50(weights=None),
    "BERT-base": lambda keras: transformer(keras, depth=12, width=768),
}


def make_model(name: str) -> None:
    import keras

    keras.utils.set_random_seed(0)
    MODELS[name](keras).export(str(FOLDER / name), verbose=False)


def convert_with_tensorflow(name: str) -> None:
    """Print the seconds that the converter takes once TensorFlow is imported."""
    import tensorflow as tf

    start = time.perf_counter()
    converter = tf.lite.TFLiteConverter.from_saved_model(str(FOLDER / name), ["serving_default"])
    (FOLDER / "theirs.tflite").write_bytes(converter.convert())
    print(time.perf_counter() - start)


def latency_ratio(ours: Path, theirs: Path) -> float:
    """The best inference time of one file over that of the other, taking turns on one thread."""
    from ai_edge_litert.interpreter import Interpreter

    interpreters = [Interpreter(str(path), num_threads=1) for path in (ours, theirs)]
    times: list[list[float]] = [[], []]
    for interpreter in interpreters:
        interpreter.allocate_tensors()
        for port in interpreter.get_input_details():
            interpreter.set_tensor(port["index"], np.ones(port["shape"], port["dtype"]))
    while sum(map(sum, times)) < 4:
        for interpreter, taken in zip(interpreters, times, strict=True):
            start = time.perf_counter()
            interpreter.invoke()
            taken.append(time.perf_counter() - start)
    return min(times[0]) / min(times[1])


def measure(name: str) -> Bars:
    """Print one row of the table, and return its times."""
    model, ours, copies = FOLDER / name, FOLDER / "ours.tflite", FOLDER / "copies"
    if not model.exists():
        run(sys.executable, __file__, "--make", name)
    copies.mkdir(exist_ok=True)
    files = [path for path in model.rglob("*") if path.is_file()]
    copy, _, _ = median_run("cp", "--reflink=never", *files, copies)
    seconds, memory, _ = median_run(SKERRY, "convert", model, "-o", ours)
    _, their_memory, printed = run(sys.executable, __file__, "--tensorflow", name)
    theirs, latency = float(printed.split()[-1]), latency_ratio(ours, FOLDER / "theirs.tflite")
    cells = [name, f"{ours.stat().st_size / 1e6:.0f} MB", f"{seconds:.3f} s", f"{theirs:.1f} s"]
    cells += [f"{theirs / seconds:.0f}x", f"{copy:.3f} s", f"{memory:.0f} / {their_memory:.0f} MB"]
    print_row(*cells, f"{latency:.2f}")
    return {"TensorFlow": theirs, "skerry": seconds, "cp": copy}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=", ".join(MODELS))
    parser.add_argument("--make", help=argparse.SUPPRESS)
    parser.add_argument("--tensorflow", help=argparse.SUPPRESS)
    args = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    if args.make:
        make_model(args.make)
    elif args.tensorflow:
        convert_with_tensorflow(args.tensorflow)
    else:
        print_head(
            "Model", "Output", "skerry", "TensorFlow", "Speed-up", "`cp`", "Memory", "Latency"
        )
        times = {name: measure(name) for name in args.models}
        speed_ups = [bars["TensorFlow"] / bars["skerry"] for bars in times.values()]
        CHART.write_text(draw(times))
        print(f"\ngeometric mean: {statistics.geometric_mean(speed_ups):.0f}x; chart: {CHART}")


if __name__ == "__main__":
    main()
