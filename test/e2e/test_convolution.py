import pytest
import tensorflow as tf
from harness import (
    BATCH,
    LENGTH,
    cases,
    check,
    convert,
    draw_feeds,
    floats,
    ints,
    trace,
    weights,
    write_graph,
)

nn, raw = tf.nn, tf.raw_ops
IMAGE, ANY_IMAGE = floats(BATCH, 9, 8, 4), floats(BATCH, LENGTH, LENGTH, 4)
EXPLICIT = [[0, 0], [2, 0], [1, 2], [0, 0]]


@pytest.mark.parametrize("image", [IMAGE, ANY_IMAGE], ids=["static", "open"])
@pytest.mark.parametrize("padding", ["SAME", "VALID", EXPLICIT], ids=str)
@cases(
    plain=lambda x, p: nn.conv2d(x, weights(3, 2, 4, 6), [2, 1], p),
    dilated=lambda x, p: nn.conv2d(x, weights(3, 2, 4, 6), 1, p, dilations=[2, 3]),
    grouped=lambda x, p: nn.conv2d(x, weights(3, 3, 2, 6), 1, p),
    one_channel_per_group=lambda x, p: nn.conv2d(x, weights(3, 3, 1, 8), 1, p),
    depthwise=lambda x, p: nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1, 2, 2, 1], p),
    max_pool=lambda x, p: nn.max_pool2d(x - 3, [3, 3], [2, 1], p),
)
def test_window(case, padding, image):
    check(lambda x: case(x, padding), image)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@cases(
    average_pool=lambda x, p: nn.avg_pool2d(x, [3, 2], 2, p),
    transposed=lambda x, p: nn.conv2d_transpose(
        x, weights(2, 3, 5, 4), [tf.shape(x)[0], 18, 16 + (p == "VALID"), 5], 2, p
    ),
)
def test_window_without_explicit_padding(case, padding):
    check(lambda x: case(x, padding), IMAGE)


@cases(
    convolution=lambda x, f: nn.conv2d(x, weights(3, 2, 4, 6), [2, 1], "SAME", f),
    pool=lambda x, f: nn.max_pool2d(x, [3, 2], [1, 2], "SAME", f),
    to_space=lambda x, f: nn.depth_to_space(x, 2, f),
)
def test_channels_first(case):
    """TensorFlow cannot run these on a CPU, so their channels-last twins give the answers."""

    def channels_first(x):
        return tf.transpose(case(tf.transpose(x, [0, 3, 1, 2]), "NCHW"), [0, 2, 3, 1])

    lite, feeds = convert(*write_graph(trace(channels_first, IMAGE))), draw_feeds([IMAGE])
    lite.assert_gives(feeds, [{"y0": case(feed["x0"], "NHWC")} for feed in feeds])
    assert "TRANSPOSE" not in lite.ops


@cases(
    filter_as_input=(lambda x, w: nn.conv2d(x, w, 1, "SAME"), IMAGE, floats(3, 3, 4, 2)),
    one_dimension=(lambda x: nn.conv1d(x, weights(3, 4, 5), 2, "SAME"), floats(BATCH, LENGTH, 4)),
    dilated_at_any_size=(lambda x: nn.atrous_conv2d(x, weights(3, 3, 4, 2), 2, "SAME"), ANY_IMAGE),
    bilinear=(lambda x: tf.image.resize(x, [13, 5]), IMAGE),
    bilinear_of_bytes=(
        lambda x: tf.image.resize(x, [3, 5]),
        ints(1, 4, 4, 3, low=0, dtype="uint8"),
    ),
    nearest=(lambda x: tf.image.resize(x, tf.shape(x)[1:3] * 2, "nearest"), ANY_IMAGE),
    corners=(lambda x: raw.ResizeBilinear(images=x, size=[5, 15], align_corners=True), IMAGE),
    to_depth=(lambda x: nn.space_to_depth(x[:, 1:], 2), IMAGE),
    response_norm=(lambda x: nn.local_response_normalization(x, 2, 1.0, 0.3, 0.75), IMAGE),
)
def test_op(case):
    check(*case)
