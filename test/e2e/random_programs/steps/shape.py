"""Ops that read or change a shape, and those that join or repeat tensors."""

from ..builder import ALL, INDICES, MAX_RANK, NUMBERS, SIGNED, least, require, shape_in, step
from ..program import listed


@step(weight=2)
def measure(b, x):
    op = b.pick("shape", "shape", "size", "rank")
    return b.let(f"tf.{op}({x})" if op == "rank" else f"tf.{op}({x}, tf.{b.dtype(INDICES)})")


@step()
def fill(b, x):
    filled = f"tf.fill(tf.shape({x}), {b.operand([], b.dtype())})"
    return b.let(b.pick(filled, f"tf.zeros_like({x})", f"tf.ones_like({x})"))


@step(min_rank=1)
def count_up(b, x):
    size, dtype = b.size(x, b.axis(x.rank)), b.dtype(SIGNED)
    start, limit, delta = b.pick((0, size, 1), (size, 0, -1), (-1, size, 2))
    return b.let(f"tf.range({listed(f'tf.cast({n}, {dtype!r})' for n in (start, limit, delta))})")


@step(weight=4)
def reshape(b, x):
    """Regroups the axes' sizes, perhaps in another order."""
    axes = b.rng.sample(range(x.rank), x.rank) if b.chance(0.3) else range(x.rank)
    groups = [[] for _ in range(b.between(min(x.rank, 1), MAX_RANK if b.chance(0.3) else 3))]
    places = sorted(b.rng.randrange(len(groups)) for _ in axes)
    for axis, place in zip(axes, places, strict=True):
        groups[place].append(b.size(x, axis))
    sizes = [" * ".join(map(str, group)) or "1" for group in groups]
    # Beside a 0, a -1 could stand for any size, unless that 0 is the one empty axis of `x`.
    empty = [place for axis, place in zip(axes, places, strict=True) if not least(x.shape[axis])]
    if sizes and b.chance() and sum(len(groups[place]) for place in empty) < 2:
        sizes[b.rng.randrange(len(sizes))] = "-1"
    return b.let(f"tf.reshape({x}, [{listed(sizes)}])")


@step(weight=0.5)
def reshape_as_told(b, x):
    order = b.rng.sample(range(x.rank), x.rank)
    target = b.argument(lambda call: [x.samples[call].shape[a] for a in order], b.dtype(INDICES))
    return b.let(f"tf.reshape({x}, {target})")


@step(weight=2)
def unit_axis(b, x):
    units = [b.spell(axis, x.rank) for axis, size in enumerate(x.shape) if size == 1]
    if units and b.chance(0.7):
        return b.let(f"tf.squeeze({x}, {b.rng.sample(units, b.between(1, len(units)))})")
    return b.let(f"tf.expand_dims({x}, {b.axis(x.rank + 1)})")


@step(min_rank=2, weight=3)
def transpose(b, x):
    order = b.argument(lambda _: b.rng.sample(range(x.rank), x.rank), b.dtype(INDICES))
    return b.let(f"tf.transpose({x}, {order})")


@step()
def broadcast(b, x):
    shapes = f"tf.shape({x}), tf.shape({b.partner(x)})"
    return b.let(f"tf.broadcast_to({x}, tf.broadcast_dynamic_shape({shapes}))")


@step(min_rank=1)
def tile(b, x):
    counts = b.argument(lambda _: [b.pick(1, 1, 1, 2, 2, 3) for _ in x.shape], b.dtype(INDICES))
    return b.let(f"tf.tile({x}, {counts})")


@step(min_rank=1, max_rank=MAX_RANK - 1, weight=0.5)
def repeat(b, x):
    axis = b.rng.randrange(x.rank)
    counts = b.pick(2, b.fresh([x.shape[axis]], "int32", 0, 3))
    return b.let(f"tf.repeat({x}, {counts}, {axis})")


@step(min_rank=1, weight=3)
def concatenate(b, x):
    axis, parts = b.axis(x.rank), [x]
    for _ in range(b.pick(1, 1, 2, 5)):
        shape = x.shape
        shape[axis] = b.pick(shape[axis], *b.shape(2), b.pick(0, 1))
        parts.insert(b.between(0, len(parts)), b.operand(shape, x.dtype))
    return b.let(f"tf.concat({parts}, {axis})")


@step(max_rank=MAX_RANK - 1, weight=1.5)
def stack(b, x):
    parts = [x, *(b.operand(x.shape, x.dtype) for _ in range(b.between(0, 2)))]
    return b.let(f"tf.stack({parts}, {b.axis(x.rank + 1)})")


@step(min_rank=1, weight=2)
def pad(b, x):
    amounts = b.argument(
        lambda _: [[b.pick(0, 0, 1, 2), b.pick(0, 0, 1)] for _ in x.shape], b.dtype(INDICES)
    )
    filling = f", constant_values={b.operand([], x.dtype)}" if b.chance() else ""
    return b.let(f"tf.pad({x}, {amounts}{filling})")


@step(NUMBERS, min_rank=1, max_rank=5)
def mirror(b, x):
    mode = b.pick("REFLECT", "SYMMETRIC")
    limits = [min(2, least(size) - (mode == "REFLECT")) for size in x.shape]
    require(min(limits) >= 0)
    amounts = b.argument(lambda _: [[b.between(0, most), b.between(0, most)] for most in limits])
    return b.let(f"tf.pad({x}, {amounts}, {mode!r})")


@step(NUMBERS, min_rank=2, max_rank=5)
def space_to_batch(b, x):
    block = [b.pick(1, 2, 2, 3) for _ in range(b.between(1, min(x.rank - 1, 3)))]

    def paddings(call):
        sizes = shape_in(x.shape[1:], call)
        return [[1, -(size + 1) % side] for size, side in zip(sizes, block, strict=False)]

    y = b.let(f"tf.space_to_batch({x}, {block}, {b.argument(paddings)})")
    if b.chance():
        return y
    crops = b.argument(lambda _: [[b.pick(0, 1), 0] for _ in block])
    return b.let(f"tf.batch_to_space({b.pick(y, f'{y} * {y}')}, {block}, {crops})")


@step(ALL, min_rank=4, max_rank=4)
def depth_and_space(b, x):
    if b.chance():
        return b.let(f"tf.nn.depth_to_space(tf.concat([{x}] * 4, 3), 2)")
    return b.let(f"tf.nn.space_to_depth(tf.tile({x}, [1, 2, 2, 1]), 2)")


@step(SIGNED, weight=3)
def detour(b, x):
    """Changes a reshaped `x`, and then needs `x` again, whose memory LiteRT may have reused."""
    view = b.let(b.pick(f"tf.reshape({x}, [-1])", f"{x}[None]", f"{x}[..., None]"))
    changed = b.let(f"{view} {b.pick(*'+-*')} {b.operand(view.shape[-1:], x.dtype)}")
    return b.let(f"tf.reshape({changed}, tf.shape({x})) {b.pick(*'+-*')} {x}")
