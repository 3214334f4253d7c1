"""Train the network in examples/shapes, which tells rings, squares and crosses apart.

Run it from the project's root: .venv/bin/python examples/make_shapes.py
"""

import keras
import numpy as np
from numpy.typing import NDArray

SIDE = 24


def draw(rng: np.random.Generator, count: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Noisy pictures of a ring (0), a square (1) or a cross (2), and their labels."""
    labels = rng.integers(0, 3, count)
    radius, centre_y, centre_x = rng.uniform([4, 9, 9], [8, 15, 15], (count, 3)).T[..., None, None]
    y, x = abs(np.arange(SIDE)[:, None] - centre_y), abs(np.arange(SIDE) - centre_x)
    outlines = [
        abs(np.hypot(x, y) - radius) < 1,
        abs(np.maximum(x, y) - radius) < 1,
        (np.minimum(x, y) < 1) & (np.maximum(x, y) < radius),
    ]
    pictures = np.choose(labels[:, None, None], outlines) + rng.normal(0, 0.2, (count, SIDE, SIDE))
    return pictures[..., None].astype(np.float32), labels


def main() -> None:
    keras.utils.set_random_seed(0)
    layers = keras.layers
    model = keras.Sequential([keras.Input((SIDE, SIDE, 1), name="picture")])
    for convolution in layers.Conv2D(8, 3, 2, "same"), layers.SeparableConv2D(16, 5, 2, "same"):
        for layer in convolution, layers.BatchNormalization(momentum=0.9), layers.ReLU(6):
            model.add(layer)
    model.add(layers.GlobalAveragePooling2D())
    model.add(layers.Dense(3, "softmax"))
    model.compile(
        keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.01, 1400)),
        "sparse_categorical_crossentropy",
        metrics=["accuracy"],
    )
    model.fit(*draw(np.random.default_rng(0), 4000), epochs=12, validation_split=0.1, verbose=2)
    model.export("examples/shapes")


if __name__ == "__main__":
    main()
