"""Slices, splits and reversals, and the diagonals of matrices."""

from ..builder import INDICES, MAX_RANK, NUMBERS, least, require, size_in, step
from ..program import listed


def draw_subscript(b, x):
    """What stands between Python's brackets. Between them, its entries set all five masks."""

    def bound(axis):
        if b.chance(0.15):
            return b.pick(f"tf.shape({x})[{axis}] // 2", b.new_input([], "int32"))
        return b.pick("", "", "", 0, 1, 1, 2, -1, -2, 9, -9)

    def entry(axis):
        size = least(x.shape[axis])
        if size and b.chance(0.25):
            return b.argument(lambda _: b.between(-size, size - 1))
        if b.chance(0.4):
            return ":"
        stride = b.pick("", "", "", "", ":2", ":-1", ":-1", ":-2", ":3")
        # Most pairs of bounds would leave nothing, so one is mostly left out.
        begin, end = b.pick((bound(axis), ""), ("", bound(axis)), (bound(axis), bound(axis)))
        return f"{begin}:{end}{stride}"

    entries = [entry(axis) for axis in range(x.rank)]
    first = b.between(0, x.rank)
    if b.chance(0.4):
        entries[first : b.between(first, x.rank)] = ["..."]
    elif b.chance(0.3):
        del entries[first:]
    while not entries or b.chance(0.2):
        entries.insert(b.between(0, len(entries)), None)
    return listed(entries)


@step(weight=6)
def strided_slice(b, x):
    return b.let(f"{x}[{draw_subscript(b, x)}]")


@step(min_rank=1, weight=2)
def box(b, x):
    dtype = b.dtype(INDICES)
    begin = [b.between(0, least(size) // 2) for size in x.shape]

    def sizes(_):
        rests = [least(size) - first for size, first in zip(x.shape, begin, strict=True)]
        return [b.pick(-1, b.between(min(rest, 1), rest)) for rest in rests]

    return b.let(f"tf.slice({x}, {b.argument(lambda _: begin, dtype)}, {b.argument(sizes, dtype)})")


@step(min_rank=1, weight=2)
def split(b, x):
    axis, count = b.axis(x.rank), b.between(1, 3)
    if b.chance():
        return b.let(f"tf.split({x}, {count}, {axis})", count=count)

    def sizes(call):
        parts = [b.between(0, size_in(x.shape[axis], call) // 2) for _ in range(count - 1)]
        parts.insert(b.between(0, count - 1), -1)
        return parts

    return b.let(f"tf.split({x}, {b.argument(sizes)}, {axis}, {count})", count=count)


@step(min_rank=1)
def unstack(b, x):
    axis = b.axis(x.rank)
    count = x.shape[axis]
    require(count in (1, 2, 3, 4))
    return b.let(f"tf.unstack({x}, {count}, {axis})", count=count)


@step(min_rank=1)
def reverse(b, x):
    return b.let(f"tf.reverse({x}, {b.axes(x.rank)})")


@step(min_rank=2, max_rank=5)
def reverse_sequence(b, x):
    along, batch = b.rng.sample(range(x.rank), 2)
    lengths = b.fresh([x.shape[batch]], b.dtype(INDICES), 0, least(x.shape[along]) + 1)
    return b.let(f"tf.reverse_sequence({x}, {lengths}, {along}, {batch})")


@step(min_rank=1)
def roll(b, x):
    axes = [b.axis(x.rank) for _ in range(b.between(1, 2))]
    return b.let(f"tf.roll({x}, {b.argument(lambda _: [b.between(-5, 5) for _ in axes])}, {axes})")


@step(min_rank=2)
def band(b, x):
    lower, upper = (b.argument(lambda _: b.between(-1, 1)) for _ in range(2))
    return b.let(f"tf.linalg.band_part({x}, {lower}, {upper})")


@step(NUMBERS, min_rank=2)
def diagonal(b, x):
    offset = b.pick(0, 0, 1, -1)
    part = b.let(f"tf.linalg.diag_part({x}, k={offset})")
    if b.chance():
        return part
    return b.let(f"tf.linalg.set_diag({x}, {b.fresh(part.shape, x.dtype)}, k={offset})")


@step(NUMBERS, min_rank=1, max_rank=MAX_RANK - 1, weight=0.5)
def from_diagonal(b, x):
    return b.let(f"tf.linalg.diag({x}, k={b.pick(0, 0, 1, -2)}, padding_value={b.pick(0, 0, 2)})")
