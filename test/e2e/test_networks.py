"""Whole networks, as Keras 3 and Keras 2 save them."""

import keras
import numpy as np
import pytest
import tf_keras
from harness import ROOT, check_saved

BOTH = pytest.mark.parametrize("k", [keras, tf_keras], ids=["keras3", "keras2"])


def check_network(k, x, y, *feeds):
    model, rng = k.Model(x, y), np.random.default_rng(0)
    for weight in model.weights:  # fresh biases and batch norms would hide a wrong fusion
        if len(weight.shape) == 1 and "float" in str(weight.dtype):
            weight.assign(weight + rng.uniform(0, 0.5, weight.shape).astype("float32"))
    model.export("model", verbose=False) if k is keras else model.save("model")
    return check_saved("model", [{"x": feed} for feed in feeds], tolerance=1e-4)


def pictures(*shape):
    return np.random.default_rng(1).uniform(-1, 1, shape).astype("float32")


@BOTH
def test_convolutional(k):
    layers, x = k.layers, k.Input((16, 16, 3), name="x")

    def block(layer, y):
        return layers.ReLU(6)(layers.BatchNormalization()(layer(y)))

    y = block(layers.Conv2D(8, 3, 2), layers.ZeroPadding2D(((0, 1), (0, 1)))(x))
    y = y + block(layers.DepthwiseConv2D(3, padding="same"), y)
    y = block(layers.Conv2D(8, 3, groups=2, padding="same"), y)
    y = layers.Dense(5, "softmax")(layers.Dropout(0.5)(layers.Flatten()(layers.MaxPooling2D()(y))))
    lite = check_network(k, x, y, pictures(1, 16, 16, 3), pictures(3, 16, 16, 3))
    expected = "CONV_2D DEPTHWISE_CONV_2D ADD CONV_2D MAX_POOL_2D RESHAPE FULLY_CONNECTED SOFTMAX"
    assert lite.ops == expected.split()


@BOTH
@pytest.mark.parametrize("length", [6, None])
def test_transformer(k, length):
    layers, x = k.layers, k.Input((length,), dtype="int32", name="x")
    y = layers.Embedding(20, 16)(x)
    y = layers.LayerNormalization()(y + layers.MultiHeadAttention(2, 8)(y, y))
    y = layers.Dense(16)(layers.Dense(32, "gelu")(y))
    tokens = np.random.default_rng(1).integers(0, 20, (3, 6), "int32")
    lite = check_network(k, x, y, tokens, tokens[:1, : length or 4])
    assert (lite.ops.count("FULLY_CONNECTED"), lite.ops.count("GELU")) == (6, 1)


def test_the_example_recognizes_a_cross():
    cross = np.zeros((1, 24, 24, 1), "float32")
    cross[:, 11:13, 6:18] = cross[:, 6:18, 11:13] = 1
    lite = check_saved(str(ROOT / "examples/shapes"), [{"picture": cross}])
    assert lite.load().get_signature_runner()(picture=cross)["output_0"].argmax() == 2


@BOTH
@pytest.mark.parametrize("cell", ["SimpleRNN", "GRU", "LSTM"])
def test_recurrent_with_masks_at_any_length(k, cell):
    layers, x = k.layers, k.Input((None,), dtype="int32", name="x")
    y = layers.Embedding(5, 4, mask_zero=True)(x)
    y = layers.Bidirectional(getattr(layers, cell)(3, return_sequences=True))(y)
    tokens = np.array([[1, 4, 2, 0, 0], [3, 3, 1, 2, 4]], "int32")
    check_network(k, x, getattr(layers, cell)(2)(y), tokens, tokens[:1, :4], tokens)
