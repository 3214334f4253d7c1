"""Gathers, scatters and segments. All their indices are in range."""

import numpy as np

from ..builder import FLOATS, INDICES, MAX_RANK, SIGNED, shape_in, step
from ..program import CALLS

SEGMENT_TYPES = "float32", "int32"  # all that LiteRT's segment kernels take


def draw_indices(b, shape, size):
    """Indices of `shape` into an axis of `size`: given, or computed from other integers."""
    integers = [x for x in b.pool if x.dtype in INDICES and x.shape == shape]
    if integers and isinstance(size, int) and size and b.chance():
        return b.let(f"{b.pick(*integers)} % {size}")
    return b.fresh(shape, b.dtype(INDICES), 0, size)


def draw_places(b, shape, sizes):
    """For each element of `shape`, coordinates in a tensor that starts with `sizes`."""

    def places(call):
        limits = np.maximum(shape_in(sizes, call), 1)
        return b.numbers.integers(0, limits, [*shape_in(shape, call), len(sizes)])

    dtype = b.dtype(INDICES)
    if all(isinstance(size, int) and 0 < size < 5 for size in shape):
        return b.argument(places, dtype)
    return b.input([places(call).astype(dtype) for call in CALLS])


def draw_count_shape(b, sizes, rank):
    """A shape for indices, which is empty in the calls where `sizes` have no place to point at."""
    has_places = [0 not in shape_in(sizes, call) for call in CALLS]
    if all(has_places):
        return b.shape(rank)
    return [tuple(b.between(1, 3) * has for has in has_places), *b.shape(rank)[1:]]


@step(min_rank=1, weight=4)
def gather(b, x):
    axis = b.rng.randrange(x.rank)
    batch = b.between(0, axis) if b.chance(0.3) else 0
    shape = x.shape[:batch] + draw_count_shape(b, [x.shape[axis]], b.between(0, 2))
    indices = draw_indices(b, shape, x.shape[axis])
    return b.let(f"tf.gather({x}, {indices}, axis={b.spell(axis, x.rank)}, batch_dims={batch})")


@step(min_rank=1, weight=2)
def gather_nd(b, x):
    batch = int(x.rank > 1 and b.chance(0.2))
    sizes = x.shape[batch : b.between(batch + 1, x.rank)]
    shape = x.shape[:batch] + draw_count_shape(b, sizes, b.between(0, 2))
    return b.let(f"tf.gather_nd({x}, {draw_places(b, shape, sizes)}, batch_dims={batch})")


@step(min_rank=1, weight=4)
def scatter(b, x):
    depth = b.between(1, x.rank)
    shape = draw_count_shape(b, x.shape[:depth], b.between(1, 2))
    places = draw_places(b, shape, x.shape[:depth])
    updates = b.operand(shape + x.shape[depth:], x.dtype)
    ops = ["update", "update"]
    ops += ["add", "sub", "zeros"] if x.dtype in SIGNED else []
    ops += ["max", "min"] if x.dtype in SEGMENT_TYPES else []
    op = b.pick(*ops)
    if op == "zeros":
        return b.let(f"tf.scatter_nd(tf.cast({places}, 'int32'), {updates}, tf.shape({x}))")
    return b.let(f"tf.tensor_scatter_nd_{op}({x}, {places}, {updates})")


@step(min_rank=1)
def update_slice(b, x):
    begin, end, strides = ([b.pick(*choices)] for choices in ((0, 1, -2), (2, 9, -1), (1, 2, -1)))
    bounds = f"begin={begin}, end={end}, strides={strides}, end_mask={b.pick(0, 1)}"
    part = b.let(f"tf.strided_slice({x}, {bounds})")
    value = b.fresh(part.shape, x.dtype)
    return b.let(f"tf.raw_ops.TensorStridedSliceUpdate(input={x}, {bounds}, value={value})")


@step(min_rank=1, weight=1.5)
def mask(b, x):
    axis = b.rng.randrange(x.rank)
    chosen = b.operand(x.shape[axis : b.between(axis + 1, x.rank)], "bool")
    shaped = f"tf.ensure_shape({chosen}, {chosen.static_shape})"
    return b.let(f"tf.boolean_mask({x}, {shaped}, axis={axis})")


@step(min_rank=1, max_rank=5)
def coordinates(b, x):
    return b.let(f"tf.where({x})", jumps=True)


@step(INDICES, max_rank=MAX_RANK - 1)
def one_hot(b, x):
    depth, dtype = b.argument(lambda _: b.between(1, 4)), b.dtype((*SIGNED, "bool"))
    on, off = b.fresh([], dtype), b.fresh([], dtype)
    return b.let(f"tf.one_hot({x}, {depth}, {on}, {off}, {b.between(-1, x.rank)})")


@step(SEGMENT_TYPES, min_rank=1, weight=1.5)
def unsorted_segments(b, x):
    op, count = b.pick("sum", "sum", "prod", "max", "min"), b.between(1, 3)
    ids = b.fresh(
        x.shape[: b.pick(1, b.between(1, x.rank))], b.dtype(INDICES), b.pick(0, -1), count
    )
    reduced = f"tf.math.unsorted_segment_{op}({x}, {ids}, {b.argument(lambda _: count)})"
    # An empty segment has the type's extreme.
    return b.let(f"tf.clip_by_value({reduced}, -50, 50)", rounds=op == "prod")


@step(SEGMENT_TYPES, min_rank=1)
def sorted_segments(b, x):
    ids = b.input([np.sort(b.numbers.integers(0, 4, len(sample), "int32")) for sample in x.samples])
    if x.dtype in FLOATS and b.chance(0.3):
        op, rows = b.pick("sum", "mean", "sqrt_n"), draw_indices(b, ids.shape, x.shape[0])
        return b.let(f"tf.sparse.segment_{op}({x}, {rows}, {ids})", rounds=True)
    op = b.pick("sum", "mean", "prod", "max", "min")
    return b.let(f"tf.math.segment_{op}({x}, {ids})", rounds=op in ("mean", "prod"))


@step(min_rank=1)
def partition(b, x):
    choices = b.fresh(x.shape[:1], "int32", 0, 2)
    parts = b.let(f"tf.dynamic_partition({x}, {choices}, 2)", count=2)
    if b.chance():
        return parts
    places = f"tf.dynamic_partition(tf.range({b.size(x, 0)}), {choices}, 2)"
    return b.let(f"tf.dynamic_stitch({places}, {parts})")


@step(INDICES, min_rank=1)
def count_values(b, x):
    flat = f"tf.reshape({x}, [-1])"
    if b.chance():
        size = b.between(1, 5)
        return b.let(f"tf.math.bincount(tf.cast(tf.abs({flat}), 'int32'), maxlength={size})")
    op, count = b.pick(("unique", 2), ("unique_with_counts", 3))
    return b.let(f"tf.{op}({flat})", count=count)


@step(SIGNED, min_rank=1, max_rank=3)
def search(b, x):
    if b.chance(0.3):
        return b.let(f"tf.raw_ops.Bucketize(input={x}, boundaries=[-1, 0, 0.5, 2])", jumps=True)
    shape = [*x.shape[:-1], *b.shape(1)]
    rows = b.input(
        [np.sort(b.numbers.integers(-3, 4, shape_in(shape, c))).astype(x.dtype) for c in CALLS]
    )
    return b.let(f"tf.searchsorted({rows}, {x}, {b.pick('left', 'right')!r})", jumps=True)


@step(min_rank=1, max_rank=4, weight=0.7)
def densify(b, x):
    places = b.let(f"tf.where({b.operand(x.shape, 'bool')})")
    sparse = f"tf.SparseTensor({places}, tf.gather_nd({x}, {places}), tf.shape({x}, tf.int64))"
    if x.rank == 2 and x.dtype in FLOATS and b.chance():
        dense = b.operand([x.shape[1], 2], x.dtype)
        return b.let(f"tf.sparse.sparse_dense_matmul({sparse}, {dense})")
    return b.let(f"tf.sparse.to_dense({sparse}, {b.fresh([], x.dtype)})")


@step(INDICES, min_rank=1, max_rank=1)
def index_arithmetic(b, x):
    forms = [f"tf.math.invert_permutation(tf.argsort({x}, stable=True))"]
    forms += [f"tf.unravel_index({x} % 12, tf.constant([2, 3, 2], {x.dtype!r}))"]
    forms += [f"tf.compat.v1.setdiff1d({x}, {b.operand(b.shape(1), x.dtype)})[0]"]
    return b.let(b.pick(*forms))
