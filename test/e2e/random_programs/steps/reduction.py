"""Reductions, scans and sorting."""

from ..builder import BOOLS, FLOATS, INDICES, NUMBERS, SIGNED, least, require, step


def reduce(b, x, op, **kind):
    axes = b.pick(b.axes(x.rank), b.axes(x.rank), b.axes(x.rank), None)
    if x.rank and b.chance(0.1):
        axes = b.argument(lambda _: b.axis(x.rank))
    return b.let(f"tf.math.{op}({x}, {axes}, keepdims={b.chance()})", **kind)


@step(NUMBERS, weight=4)
def exact_reduction(b, x):
    return reduce(b, x, b.pick("reduce_sum", "reduce_sum", "reduce_max", "reduce_min"))


@step(SIGNED, weight=2)
def rounded_reduction(b, x):
    op = b.pick("reduce_mean", "reduce_mean", "reduce_prod")
    # TensorFlow divides by zero for the mean of no integers.
    require(x.dtype in FLOATS or op == "reduce_prod" or all(map(least, x.shape)))
    return reduce(b, x, op, rounds=True)


@step(FLOATS)
def statistic(b, x):
    op = b.pick("reduce_logsumexp", "reduce_variance", "reduce_euclidean_norm")
    return reduce(b, x, op, rounds=True)


@step(BOOLS, weight=2)
def any_or_all(b, x):
    return reduce(b, x, b.pick("reduce_any", "reduce_all"))


@step(NUMBERS, min_rank=1, weight=2)
def position_of_extreme(b, x):
    op = b.pick("argmax", "argmin")
    return b.let(f"tf.{op}({x}, {b.axis(x.rank)}, {b.dtype(INDICES)!r})", jumps=True)


@step(SIGNED, min_rank=1, weight=2)
def scan(b, x):
    op, options = b.pick("cumsum", "cumprod"), f"exclusive={b.chance()}, reverse={b.chance()}"
    return b.let(f"tf.math.{op}({x}, {b.axis(x.rank)}, {options})", rounds=op == "cumprod")


@step(SIGNED, min_rank=1)
def top_k(b, x):
    most = least(x.shape[-1])
    k = b.pick(b.argument(lambda _: b.between(min(1, most), most)), b.size(x, -1))
    if x.noise:
        return b.let(f"tf.math.top_k({x}, {k}).values")
    return b.let(f"tf.math.top_k({x}, {k})", count=2, jumps=True)


@step(SIGNED, min_rank=1, weight=0.5)
def sort(b, x):
    op, direction = b.pick("sort", "argsort"), b.pick("ASCENDING", "DESCENDING")
    return b.let(f"tf.{op}({x}, {b.axis(x.rank)}, {direction!r})", jumps=op == "argsort")


@step(FLOATS, min_rank=1, weight=2)
def softmax(b, x):
    op = b.pick("softmax", "softmax", "log_softmax")
    axis = b.pick(-1, b.axis(x.rank))
    return b.let(f"tf.nn.{op}({x}, {axis})", rounds=True)


@step(FLOATS, min_rank=2, max_rank=2, weight=0.5)
def cross_entropy(b, x):
    require(least(x.shape[1]))
    labels = b.fresh(x.shape[:1], b.dtype(INDICES), 0, x.shape[1])
    if b.chance(0.3):
        return b.let(f"tf.math.in_top_k({labels}, {x}, 2)", jumps=True)
    return b.let(f"tf.nn.sparse_softmax_cross_entropy_with_logits({labels}, {x})", rounds=True)


@step(SIGNED, min_rank=1, weight=0.5)
def nth_element(b, x):
    n = b.between(0, max(least(x.shape[-1]) - 1, 0))
    return b.let(f"tf.raw_ops.NthElement(input={x}, n={n}, reverse={b.chance()})")


@step(FLOATS, weight=0.3)
def l2_loss(b, x):
    return b.let(f"tf.nn.l2_loss({x})")
