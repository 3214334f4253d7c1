"""Convolutions with few outputs are cut into segments, each beside a near miss that is not."""

import pytest
import tensorflow as tf
from harness import BATCH, cases, check, floats, weights

IMAGE, SIGNAL = floats(BATCH, 60, 70, 16), floats(BATCH, 1, 9000, 1)


def conv(x, rows, columns, outputs=1, strides=1, padding="SAME", dilations=1):
    kernel = weights(rows, columns, x.shape[-1], outputs) / 8
    y = tf.nn.conv2d(x, kernel, strides, padding, dilations=dilations)
    return tf.nn.relu6(y + weights(outputs))


def is_split(lite):
    return "ADD" in lite.ops


@cases(
    one_output=(lambda x: conv(x, 5, 5), IMAGE, True),
    eight_outputs=(lambda x: conv(x, 3, 7, 8), IMAGE, True),
    nine_outputs=(lambda x: conv(x, 3, 7, 9), IMAGE, False),
    even_rows=(lambda x: conv(x, 4, 6, 3), IMAGE, True),
    valid=(lambda x: conv(x, 5, 4, 2, padding="VALID"), IMAGE, True),
    strided_columns=(lambda x: conv(x, 7, 4, strides=[1, 3]), IMAGE, True),
    strided_rows=(lambda x: conv(x, 7, 4, strides=[2, 1]), IMAGE, False),
    dilated=(lambda x: conv(x, 5, 5, dilations=2), IMAGE, False),
    one_row=(lambda x: conv(x, 1, 19), IMAGE, False),
    small_filter=(lambda x: conv(x, 3, 3), IMAGE, False),
    signal=(lambda x: conv(x, 1, 256), SIGNAL, True),
    prime_length=(lambda x: conv(x, 1, 251), SIGNAL, False),
    decimated_signal=(lambda x: conv(x, 1, 240, strides=[1, 2], padding="VALID"), SIGNAL, True),
    too_much_memory=(lambda x: conv(x, 16, 2, 2), floats(1, 400, 400, 8), False),
    small_share_of_the_model=(
        lambda x: conv(conv(conv(x, 9, 9, 256), 1, 1, 16), 5, 5),
        IMAGE,
        False,
    ),
)
def test_thin_convolution(case):
    function, x, expected = case
    assert is_split(check(function, x, tolerance=1e-4)) == expected


@pytest.mark.parametrize(("channels", "ops"), [(1, "RESHAPE PAD RESHAPE"), (2, "PAD")])
def test_a_lone_channel_is_padded_in_long_rows(channels, ops):
    lite = check(
        lambda x: tf.pad(x, [[0, 0], [1, 2], [3, 0], [0, 0]]), floats(BATCH, 200, 180, channels)
    )
    assert lite.ops == ops.split()
