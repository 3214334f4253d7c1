"""Conditionals, loops and lists, with random steps in their bodies."""

import numpy as np

from ..builder import BOOLS, FLOATS, MAX_RANK, least, require, step
from ..program import CALLS, listed

MAX_DEPTH = 2


def bounded(b, x):
    """Keeps what is carried from round to round as small as it was in the first."""
    if x.dtype in BOOLS:
        return x
    return b.let(f"tf.clip_by_value({x}, -4.0, 4.0)" if x.dtype in FLOATS else f"{x} % 5")


def derive(b, like, may_resize=False):
    """A few random steps, which end in a value with the type and the shape of `like`."""
    results = b.grow(b.between(1, 2))
    for y in reversed(results):
        if (y.dtype, y.rank) == (like.dtype, like.rank) and (may_resize or y.shape == like.shape):
            return y
    y = results[-1]
    total = b.let(f"tf.reduce_sum(tf.cast({y}, {'float32' if y.dtype in FLOATS else 'int32'!r}))")
    if like.dtype in BOOLS:
        return b.let(f"{like} != ({total} > 0)", jumps=True)
    addend = total if like.dtype in FLOATS else f"tf.cast({total}, 'int32')"
    return b.let(f"{like} + tf.cast({addend}, {like.dtype!r})", jumps=like.dtype not in FLOATS)


def enter(b, *operands):
    require(b.depth < MAX_DEPTH)
    return b.block(*operands)


def is_rounded(*blocks):
    return any(y.noise for block in blocks for each in block.statements for y in each.results)


def draw_condition(b):
    bools = [x for x in b.pool if x.dtype in BOOLS]
    return f"tf.reduce_any({b.pick(*bools)})" if bools and b.chance() else b.fresh([], "bool")


def draw_rounds(b, x):
    return b.pick(b.argument(lambda _: b.between(0, 3)), b.size(x, 0) if x.rank else 2)


def repeat(rounds, body, initial, shapes=None):
    """An expression for what a loop carries in the end, without its counter."""
    invariants = shapes and f"list(map(tf.TensorShape, {[[], *shapes]}))"
    start = f"[tf.constant(0), {listed(initial)}]"
    return f"tf.while_loop(lambda i, *_: i < {rounds}, {body}, {start}, {invariants})[1:]"


def counter(b):
    return b.stand_in([np.array(0, "int32") for _ in CALLS])


@step(weight=3)
def branch(b, x):
    """Each branch is valid in every call, since LiteRT prepares both."""
    blocks = [enter(b, x) for _ in range(b.pick(2, 2, 3))]
    results = [derive(block, x, may_resize=True) if b.chance(0.8) else x for block in blocks]
    names, functions = zip(
        *(k.define([], y) for k, y in zip(blocks, results, strict=True)), strict=True
    )
    if len(names) == 2:
        choice = f"tf.cond({draw_condition(b)}, {', '.join(names)})"
    else:
        choice = f"tf.switch_case({b.fresh([], 'int32', -1, 4)}, [{', '.join(names)}])"
    return b.let(choice, functions=functions, rounds=is_rounded(*blocks))


@step(weight=3)
def loop(b, x):
    """Carries two values of one shape, which may trade places."""
    index, other = counter(b), b.operand(x.shape, x.dtype)
    first, second = b.stand_in(other.samples), b.stand_in(x.samples)
    body = enter(b, index, first, second)
    y = bounded(body, derive(body, second))
    carried = b.pick([first, y], [second, y], [y, first])
    name, function = body.define([index, first, second], f"[{index} + 1, *{carried}]")
    call = repeat(draw_rounds(b, x), name, [other, x], b.pick(None, [[None] * x.rank] * 2))
    return b.let(call, functions=[function], rounds=True, count=2)


@step(min_rank=1)
def growing_loop(b, x):
    index, rows = counter(b), b.stand_in(x.samples)
    body = enter(b, index, x)
    grown = f"tf.concat([{rows}, {derive(body, x)}], 0)"
    name, function = body.define([index, rows], f"[{index} + 1, {grown}]")
    call = repeat(draw_rounds(b, x), name, [b.pick(x, f"{x}[:0]")], [[None] * x.rank])
    return b.let(f"{call}[0]", functions=[function], rounds=is_rounded(body))


@step(min_rank=1, weight=2)
def over_rows(b, x):
    """Without a row, TensorFlow needs to know the shape that one would have."""
    require(least(x.shape[0]) or None not in x.static_shape[1:])
    row = b.stand_in([np.array(np.resize(each, (1, *each.shape[1:]))[0]) for each in x.samples])
    rows = f"tf.ensure_shape({x}, {[None, *x.static_shape[1:]]})"
    if b.chance():
        body = enter(b, row)
        y = derive(body, row)
        name, function = body.define([row], f"tf.ensure_shape({y}, {row.static_shape})")
        return b.let(f"tf.map_fn({name}, {rows})", functions=[function], rounds=True)
    state = b.stand_in(row.samples)
    body = enter(b, row, state)
    y = bounded(body, derive(body, state))
    name, function = body.define([state, row], f"tf.ensure_shape({y}, {row.static_shape})")
    start = f"tf.ensure_shape({b.fresh(row.shape, x.dtype)}, {row.static_shape})"
    op = b.pick("scan", "scan", "foldl", "foldr")
    return b.let(f"tf.{op}({name}, {rows}, {start})", functions=[function], rounds=True)


@step(max_rank=MAX_RANK - 1, weight=1.5)
def collect(b, x):
    """A loop writes a list, of a given size or a growing one."""
    index, count = counter(b), b.argument(lambda _: b.between(1, 3))
    body = enter(b, index, x)
    written = f"items.write({index}, {derive(body, x)})"
    name, function = body.define([index, "items"], f"[{index} + 1, {written}]")
    size = b.pick(count, "0, dynamic_size=True")
    empty = f"tf.TensorArray({x.dtype!r}, {size}, element_shape={x.static_shape})"
    items = f"{repeat(count, name, [empty])}[0]"
    read = b.pick("stack()", "stack()", "read(0)", "size()", "concat()" if x.rank else "stack()")
    return b.let(f"{items}.{read}", functions=[function], rounds=is_rounded(body))


@step(min_rank=1)
def edit_list(b, x):
    size = least(x.shape[0])
    require(size)
    items = f"tf.TensorArray({x.dtype!r}, {b.size(x, 0)}, clear_after_read=False).unstack({x})"
    place = b.argument(lambda _: b.rng.randrange(size))
    if b.chance():
        items += f".write({place}, {b.operand(x.shape[1:], x.dtype)})"
    places = b.argument(lambda _: [b.rng.randrange(size) for _ in range(2)])
    return b.let(f"{items}.{b.pick('stack()', f'read({place})', f'gather({places})')}")
