"""Matrix products, convolutions, pools and normalizations."""

from ..builder import FLOATS, SIGNED, least, require, step


def weights(b, *shape):
    return b.constant(shape, "float32", -1, 2)


def channels_of(x):
    require(isinstance(x.shape[-1], int) and x.shape[-1] > 0)
    return x.shape[-1]


def draw_window(b, x):
    """A side for each spatial axis, a stride and a padding."""
    sides = [b.between(1, 3) for _ in x.shape[1:-1]]
    require(all(map(least, x.shape[1:])))
    fits = all(side <= least(size) for side, size in zip(sides, x.shape[1:], strict=False))
    return sides, b.pick(1, 1, 2), b.pick("SAME", "VALID") if fits else "SAME"


@step(SIGNED, min_rank=2, weight=3)
def matmul(b, x):
    flips_left, flips_right = b.chance(0.3), b.chance(0.3)
    matrix = [x.shape[-2 if flips_left else -1], *b.shape(1)]
    batch = b.pick([], b.broadcasting_shape(x.shape[:-2]))
    y = b.operand(batch + (matrix[::-1] if flips_right else matrix), x.dtype)
    return b.let(f"tf.matmul({x}, {y}, {flips_left}, {flips_right})")


@step(FLOATS, min_rank=1, weight=2)
def dense(b, x):
    units = b.pick(1, 3, 4, 48)
    y = b.let(f"tf.tensordot({x}, {weights(b, channels_of(x), units)}, [[{x.rank - 1}], [0]])")
    return b.let(f"{b.pick('', 'tf.nn.relu')}({y} + {weights(b, units)})")


@step(FLOATS, min_rank=1, weight=1.5)
def einsum(b, x):
    sizes = dict(zip("abcdef", x.shape, strict=False))
    left = "".join(sizes)
    sizes["z"] = b.shape(1)[0]
    right = "".join(b.rng.sample(list(sizes), b.between(1, min(len(sizes), 4))))
    labels = sorted(set(left + right))
    result = "".join(b.rng.sample(labels, b.between(0, len(labels))))
    y = b.operand([sizes[label] for label in right], x.dtype)
    return b.let(f"tf.einsum('{left},{right}->{result}', {x}, {y})")


@step(FLOATS, min_rank=3, max_rank=5, weight=3)
def convolution(b, x):
    (sides, stride, padding), channels = draw_window(b, x), channels_of(x)
    if x.rank == 4 and b.chance(0.3):
        filters, strides = weights(b, *sides, channels, b.pick(1, 2)), [1, stride, stride, 1]
        return b.let(f"tf.nn.depthwise_conv2d({x}, {filters}, {strides}, {padding!r})")
    dilation = 2 if stride == 1 and padding == "SAME" and x.rank < 5 and b.chance(0.3) else 1
    filters = weights(b, *sides, channels, b.pick(1, 2, 4))
    return b.let(f"tf.nn.convolution({x}, {filters}, {stride}, {padding!r}, None, {dilation})")


@step(FLOATS, min_rank=4, max_rank=4)
def transposed_convolution(b, x):
    (sides, stride, padding), channels = draw_window(b, x), b.pick(1, 3)
    filters = weights(b, *sides, channels, channels_of(x))
    extras = [side - stride if padding == "VALID" else 0 for side in sides]
    sizes = ", ".join(f"{b.size(x, 1 + n)} * {stride} + {extra}" for n, extra in enumerate(extras))
    sizes = b.pick(f"[{b.size(x, 0)}, {sizes}, {channels}]", f"[{sizes}]")
    return b.let(
        f"tf.raw_ops.Conv2DBackpropInput(input_sizes={sizes}, filter={filters}, out_backprop={x}, "
        f"strides={[1, stride, stride, 1]}, padding={padding!r})"
    )


@step(FLOATS, min_rank=3, max_rank=5, weight=2)
def pool(b, x):
    op, (sides, stride, padding) = b.pick("max_pool", "avg_pool"), draw_window(b, x)
    return b.let(f"tf.nn.{op}({x}, {sides}, {stride}, {padding!r})", rounds=op == "avg_pool")


@step(FLOATS, min_rank=1, weight=1.5)
def normalize(b, x):
    axes = b.pick([-1], b.axes(x.rank))
    if b.chance(0.3):
        return b.let(f"tf.math.l2_normalize(tf.abs({x}) + 1, {axes})", rounds=True)
    moments = f"*tf.nn.moments({x}, {axes}, keepdims=True)"
    offset, scale = (b.fresh(x.shape[-1:], x.dtype) for _ in range(2))
    return b.let(f"tf.nn.batch_normalization({x}, {moments}, {offset}, {scale}, 0.5)", rounds=True)


@step(FLOATS, min_rank=4, max_rank=4, weight=0.5)
def normalize_images(b, x):
    scale, offset, mean = (weights(b, channels_of(x)) for _ in range(3))
    statistics = f"{scale}, {offset}, {mean}, {mean} + 2, is_training=False"
    batch_norm = f"tf.compat.v1.nn.fused_batch_norm({x}, {statistics})[0]"
    return b.let(b.pick(batch_norm, f"tf.nn.lrn({x}, 1, 1.0, 0.25, 0.75)"), rounds=True)


@step(FLOATS, min_rank=2)
def add_bias(b, x):
    return b.let(f"tf.nn.bias_add({x}, {b.operand(x.shape[-1:], x.dtype)})")


@step(FLOATS, min_rank=5, max_rank=5, weight=0.5)
def transposed_convolution_3d(b, x):
    sides, stride, _ = draw_window(b, x)
    filters = weights(b, *sides, 2, channels_of(x))
    sizes = f"tf.concat([tf.shape({x})[:4] * {[1, stride, stride, stride]}, [2]], 0)"
    return b.let(f"tf.nn.conv3d_transpose({x}, {filters}, {sizes}, {stride})")


@step(SIGNED, min_rank=1, weight=0.3)
def cross(b, x):
    require(x.shape[-1] == 3)
    return b.let(f"tf.linalg.cross({x}, {b.operand(x.shape, x.dtype)})")
