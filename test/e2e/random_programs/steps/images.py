"""Ops on images and boxes."""

from ..builder import FLOATS, least, require, step
from ..program import CALLS
from .layers import channels_of, draw_window, weights


def with_static_sizes(x):
    """`x`, for the ops that convert only where its sizes are known, but for the batch."""
    require(all(x.static_shape[1:]))
    return f"tf.ensure_shape({x}, {[None, *x.shape[1:]]})"


@step(FLOATS, min_rank=4, max_rank=4, weight=0.5)
def patches(b, x):
    sides, stride, padding = draw_window(b, x)
    window = f"{[1, *sides, 1]}, {[1, stride, stride, 1]}, [1, 1, 1, 1], {padding!r}"
    return b.let(f"tf.image.extract_patches({x}, {window})")


@step(FLOATS, min_rank=4, max_rank=4, weight=1.5)
def resize(b, x):
    require(all(map(least, x.shape[1:])))
    method = b.pick("bilinear", "bilinear", "nearest", "bicubic", "area")
    # With sides that are powers of two, no sample lies a rounding error from a pixel's edge.
    size = [b.pick(1, 2, 4, 8), b.pick(1, 2, 4, 8)]
    images = x if method in ("bilinear", "nearest") else with_static_sizes(x)
    api = b.pick("tf", "tf.compat.v1")
    return b.let(f"{api}.image.resize({images}, {size}, {method!r})", rounds=method != "nearest")


@step(FLOATS, min_rank=4, max_rank=4, weight=0.5)
def morphology(b, x):
    sides, stride, padding = draw_window(b, x)
    filters, op = weights(b, *sides, channels_of(x)), b.pick("dilation2d", "erosion2d")
    window = f"{[1, stride, stride, 1]}, {padding!r}, 'NHWC', [1, 1, 1, 1]"
    return b.let(f"tf.nn.{op}({x}, {filters}, {window})")


@step(FLOATS, min_rank=4, max_rank=4, weight=0.5)
def pool_with_positions(b, x):
    sides, stride, padding = draw_window(b, x)
    require(least(x.shape[0]))
    window = f"{sides}, {stride}, {padding!r}, include_batch_in_index={b.chance()}"
    return b.let(f"tf.nn.max_pool_with_argmax({x}, {window})", count=2, jumps=True)


@step(FLOATS, min_rank=4, max_rank=4, weight=0.5)
def crop(b, x):
    """The boxes lie well inside the image, since at its edge the samples jump to a filler."""
    require(all(map(least, x.shape)))
    count = b.shape(1)
    boxes = f"tf.cast({b.fresh([*count, 4], 'int32', 1, 8)}, 'float32') / 8"
    images, size = b.fresh(count, "int32", 0, x.shape[0]), [b.between(1, 3), b.between(1, 3)]
    return b.let(f"tf.image.crop_and_resize({x}, {boxes}, {images}, {size})", rounds=True)


@step(FLOATS, min_rank=3, max_rank=5, weight=0.7)
def adjust_colors(b, x):
    require(all(map(least, x.shape)))
    colors = b.let(f"tf.sigmoid(tf.concat([{x}, -{x}, {x} * 0.5 + 1], -1)[..., :3])", rounds=True)
    forms = "adjust_contrast({}, 1.5)", "adjust_hue({}, 0.2)", "adjust_saturation({}, 0.7)"
    return b.let("tf.image." + b.pick(*forms, "hsv_to_rgb({})").format(colors), rounds=True)


@step(FLOATS, min_rank=1, max_rank=1, weight=0.5)
def suppress(b, x):
    """No two scores are equal, and no overlap of such small boxes is near the threshold."""
    ranks = b.input([b.numbers.permutation(len(x.samples[call])) for call in CALLS])
    corners = b.fresh([*x.shape, 4], "int32", 0, 3)
    boxes = f"tf.cast({corners} + [0, 0, 3, 3], 'float32')"
    return b.let(f"tf.image.non_max_suppression({boxes}, tf.cast({ranks}, 'float32'), 3, 0.437)")
