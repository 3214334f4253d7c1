"""Branches, loops and lists, each as TF2 writes them and as TF1 did."""

import pytest
import tensorflow as tf
from harness import (
    BATCH,
    LENGTH,
    bools,
    call,
    cases,
    check,
    floats,
    ints,
    refusal,
    trace,
    weights,
    write_graph,
)

X, STEPS, COUNT = floats(BATCH, 4), floats(LENGTH, BATCH, 4), ints(low=1, high=6)
W = weights(4, 4) / 2


@pytest.fixture(params=["tf2", "tf1"])
def both_versions(request):
    if request.param == "tf1":
        tf.compat.v1.disable_control_flow_v2()
    yield
    tf.compat.v1.enable_control_flow_v2()


def repeat(count, step, *state, **options):
    """Apply `step(i, *state)` for each `i` below `count`."""

    def body(i, *state):
        return i + 1, *tf.nest.flatten(step(i, *state))

    return tf.while_loop(lambda i, *_: i < count, body, (0, *state), **options)[1:]


def branch(x, condition):
    return tf.cond(condition, lambda: x @ W, lambda: -x)


@cases(
    plain=(branch, X, bools()),
    by_value=(lambda x: branch(x, tf.reduce_sum(x) > 0), X),
    constants=(lambda c: tf.cond(c, lambda: tf.constant(1.0), lambda: tf.constant(2.0)), bools()),
    passes_through=(lambda x, y, c: tf.cond(c, lambda: (x, y), lambda: (y, x)), X, X, bools()),
    from_shapes=(lambda x, c: tf.cond(c, lambda: tf.shape(x), lambda: tf.shape(x) * 2), X, bools()),
    filled=(lambda x, c: tf.cond(c, lambda: tf.ones_like(x), lambda: x), X, bools()),
    other_shapes=(lambda x, c: tf.cond(c, lambda: x[:, :2], lambda: x * 2), X, bools()),
    nested=(
        lambda x, c, d: tf.cond(c, lambda: branch(x + 1, d), lambda: branch(x * x, ~d)),
        *(X, bools(), bools()),
    ),
    same_condition_twice=(lambda x, c: branch(branch(x, c) + 1, c), X, bools()),
    same_condition_nested=(
        lambda x, c: tf.cond(c, lambda: branch(x + 1, c), lambda: branch(x * x, c)),
        *(X, bools()),
    ),
    guards_an_index=(
        lambda x, n: tf.cond(n < 4, lambda: tf.gather(x, n, axis=1), lambda: x[:, 0]),
        *(X, ints(low=0, high=9)),
    ),
    loop_inside=(
        lambda x, c: tf.cond(c, lambda: repeat(3, lambda _, y: y @ W, x)[0], lambda: x + 1),
        *(X, bools()),
    ),
)
def test_branches(case, both_versions):
    check(*case, turns=8)


def test_case_takes_its_last_branch_when_out_of_range():
    def choose(x, n):
        return tf.switch_case(n, [lambda: x + 1, lambda: x * 2, lambda: -x])

    check(choose, X, ints(low=-2, high=5), turns=16)


def test_case_of_many_branches():
    def choose(x, n):
        return tf.switch_case(n, [lambda k=k: x * k for k in range(2, 9)])

    check(choose, X, ints(low=-2, high=9), turns=40)


@cases(
    ensured=lambda y: tf.ensure_shape(y, [1, 4]),
    joined=lambda y: tf.concat([y, tf.zeros([1, 0])], 1),
)
def test_a_shape_that_holds_in_a_branch_does_not_hold_outside(case):
    def measure(x):
        y = tf.sin(x)
        return tf.cond(tf.shape(x)[0] < 2, lambda: tf.reduce_sum(case(y)), lambda: 0.0), tf.shape(y)

    check(measure, floats(BATCH, 4))


def test_a_certain_branch_leaves_no_trace(both_versions):
    assert check(lambda x: branch(x, tf.shape(x)[1] > 9), X).ops == ["NEG"]


def grow(x, n):
    shapes = tf.TensorShape([]), tf.TensorShape([None, None])
    return repeat(n, lambda _, y: tf.concat([y, y[:, -1:] * 2], 1), x, shape_invariants=shapes)


def extend(x, n):
    """Its first branch does not fit the shape that the loop starts with."""

    def step(i, rows):
        return tf.concat([rows, [tf.cond(i > 0, lambda: rows[-1] @ W, lambda: x)]], 0)

    shapes = tf.TensorShape([]), tf.TensorShape([None, 2, 4])
    return repeat(n, step, tf.zeros([0, 2, 4]), shape_invariants=shapes)


@cases(
    counted=(lambda x, n: repeat(n, lambda _, y: tf.tanh(y @ W), x), X, COUNT),
    may_not_run=(lambda x, n: repeat(n, lambda _, y: y + 1, x), X, ints(low=-1, high=2)),
    swaps=(lambda x, y, n: repeat(n, lambda _, a, b: (b, a), x, y), X, X, COUNT),
    captures=(lambda x, y, n: repeat(n, lambda _, a: a * y + x, x), X, X, COUNT),
    resets=(lambda x, y, n: repeat(n, lambda *_: (y, tf.constant(2.0)), x, 1.0), X, X, COUNT),
    from_shapes=(
        lambda x, n: repeat(n, lambda _, y, s: (y + 1, tf.shape(y)), x, tf.zeros(2, "int32")),
        X,
        COUNT,
    ),
    grows=(grow, X, COUNT),
    starts_empty=(extend, floats(2, 4), COUNT),
    by_value=(
        lambda x: tf.while_loop(lambda y: tf.reduce_max(y) < 50, lambda y: [y * y + 1], [x]),
        X,
    ),
    nested=(lambda x, n: repeat(n, lambda i, y: repeat(i, lambda _, z: z + x, y), x), X, COUNT),
    branch_inside=(lambda x, n: repeat(n, lambda i, y: branch(y, tf.equal(i % 2, 0)), x), X, COUNT),
    in_a_row=(
        lambda x, n: repeat(n, lambda _, y: y * x, *repeat(n, lambda _, y: y + 1, x)),
        *(X, COUNT),
    ),
)
def test_loops(case, both_versions):
    check(*case, turns=5)


@cases(
    grows_from_nothing=(lambda y, x: tf.concat([y, W[:1]], 0) * x, tf.identity, (0, 2), (1, 1)),
    spreads_to_nothing=(lambda y, x: y * x, lambda _: tf.ones([1, 4]), BATCH, (0, 3)),
)
def test_a_broadcast_does_not_hide_that_a_loop_resizes(case):
    step, start, rows, other_rows = case

    def loop(y, x):
        shapes = tf.TensorShape([]), tf.TensorShape([None, 4])
        return repeat(3, lambda _, z: step(z, x), start(y), shape_invariants=shapes)

    check(loop, floats(rows, 4), floats(other_rows, 4))


def test_a_state_that_meets_an_input_is_sized_once():
    def loop(y, x):
        return repeat(3, lambda _, z: tf.tanh(z @ W + x) * x, y)

    assert "RESHAPE" not in check(loop, X, X).ops


def collect(x, n, index=lambda i: i, **options):
    def step(i, y, array):
        return y @ W, array.write(index(i), y)

    return repeat(n, step, x, tf.TensorArray(tf.float32, **options))[1]


def unstacked(x):
    return tf.TensorArray(tf.float32, tf.shape(x)[0], clear_after_read=False).unstack(x)


@cases(
    map=(lambda x: tf.map_fn(lambda y: y @ W, x), STEPS),
    map_to_scalars=(lambda x: tf.map_fn(tf.reduce_sum, x), STEPS),
    nested_maps=(lambda x: tf.map_fn(lambda y: tf.map_fn(tf.cumsum, y), x), STEPS),
    scan=(lambda x: tf.scan(lambda a, y: tf.tanh(a @ W + y), x), STEPS),
    scan_backwards=(lambda x: tf.scan(tf.add, x, reverse=True), STEPS),
    fold=(lambda x: tf.foldr(lambda a, y: a * 0.5 + y, x), STEPS),
    sized=(lambda x, n: collect(x, n, size=n).stack(), X, COUNT),
    backwards=(lambda x, n: collect(x, n, lambda i: n - 1 - i, size=n).stack(), X, COUNT),
    growing=(lambda x, n: collect(x, n, size=0, dynamic_size=True).stack(), X, COUNT),
    size=(lambda x, n: collect(x, n, size=0, dynamic_size=True).size(), X, COUNT),
    concat=(lambda x, n: collect(x, n, size=n).concat(), X, COUNT),
    read=(lambda x, n: unstacked(x).read(n), STEPS, COUNT),
    gather=(lambda x, n: unstacked(x).gather(n), STEPS, ints(3, low=0, high=7)),
    scatter=(lambda x: tf.TensorArray(tf.float32, 3).scatter([2, 0, 1], x).stack(), floats(3, 2)),
    integers=(lambda x: tf.map_fn(lambda y: y * 3, x), ints(LENGTH, 2, dtype="int64")),
    booleans=(lambda x: tf.map_fn(tf.logical_not, x), bools(LENGTH, 2)),
)
def test_arrays(case, both_versions):
    check(*case, turns=3)


@cases(
    unwritten_elements_are_zero=(lambda x, n: collect(x, n, size=7).stack(), floats(2, 4), COUNT),
    growing_with_gaps=(
        lambda x, n: collect(x, n, lambda i: 2 * i, size=0, dynamic_size=True).stack(),
        *(floats(2, 4), COUNT),
    ),
    old_list_stays=(
        lambda x: (lambda a: (a.write(1, x[0] * 2).stack(), a.stack()))(unstacked(x)),
        STEPS,
    ),
)
def test_lists(case):
    check(*case, turns=3)


def test_an_array_write_that_only_a_control_edge_awaits_is_refused():
    def model(x):
        array, flow = call("TensorArrayV3", 2, tf.float32, element_shape=[4])
        with tf.control_dependencies([call("TensorArrayWriteV3", array, 0, x, flow)]):
            flow = call("TensorArrayWriteV3", array, 1, -x, flow)
        return call("TensorArrayGatherV3", array, [0, 1], flow, tf.float32)

    assert "TensorArrayWriteV3" in refusal(*write_graph(trace(model, floats(4))))


def uneven(x):
    array = tf.TensorArray(tf.float32, 2, infer_shape=False, clear_after_read=False)
    return array.write(0, x[:2, :2]).write(1, x)


@cases(
    gather=lambda x: uneven(x).gather([0]),
    stack=lambda x: uneven(x).write(1, x[1:3, 1:]).stack(),
    concat=lambda x: uneven(x).write(1, x[1:, 1:]).concat(),
)
def test_a_larger_element_that_is_left_out_leaves_no_padding(case):
    check(case, floats(LENGTH, 3))


@pytest.mark.parametrize("lengths", [[1, 3], [3, 1], [2, 2]])
@pytest.mark.parametrize("width", [2, (2, 3)])
def test_the_gradient_of_a_split_has_zeros_for_the_unread_parts(lengths, width):
    def model(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.TensorArray(tf.float32, 2, infer_shape=False).split(x, lengths).read(1) ** 2
        return tape.gradient(y, x)

    check(model, floats(4, width))


@pytest.mark.parametrize("turns", [0, 2])
def test_an_array_keeps_its_declared_shape_if_nothing_is_written(turns):
    def model(x, n):
        array = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[2])

        def step(i, array):
            return i + 1, array.write(i, x[i : i + 2])

        return tf.while_loop(lambda i, _: i < n, step, (0, array))[1].stack()

    check(model, floats(5), ints(low=turns, high=turns + 1))


@pytest.mark.parametrize("index", [0, 1])
def test_an_unset_element_is_as_large_as_those_that_remain(index):
    def model(x):
        array = tf.TensorArray(tf.float32, 2, infer_shape=False)
        return array.write(0, x).write(0, x[1:]).read(index)

    check(model, floats(LENGTH, 2))


def test_push_and_pop():
    ops = tf.raw_ops

    def stack(x, n):
        empty = ops.EmptyTensorList(
            element_shape=[4], max_num_elements=-1, element_dtype=tf.float32
        )
        [full] = repeat(
            n + 1, lambda i, s: ops.TensorListPushBack(input_handle=s, tensor=x[i]), empty
        )
        of = {"element_shape": [4], "element_dtype": tf.float32}
        rest, top = ops.TensorListPopBack(input_handle=full, **of)
        return top, ops.TensorListStack(input_handle=rest, **of)

    check(stack, floats(7, 4), COUNT, turns=3)


def test_an_unsupported_op_in_a_loop_is_named(both_versions):
    traced = trace(lambda x, n: repeat(n, lambda _, y: tf.linalg.sqrtm(y), x), floats(4, 4), COUNT)
    assert "MatrixSquareRoot (1, at node" in refusal(*write_graph(traced))


def test_stack(both_versions):
    def reverse_even_rows(x, n):
        stack = call("StackV2", -1, tf.float32)

        def push(i, total):
            pushed = tf.cond(
                tf.equal(i % 2, 0), lambda: call("StackPushV2", stack, x[i]), lambda: -x[i]
            )
            return total + pushed

        def pop(_, total):
            return total * 2 + tf.reshape(call("StackPopV2", stack, tf.float32), [4])

        [total] = repeat(n, push, x[0], parallel_iterations=1)
        with tf.control_dependencies([total]):
            return repeat((n + 1) // 2, pop, total, parallel_iterations=1)

    check(reverse_even_rows, floats(7, 4), COUNT, turns=4)


@cases(
    vector=(lambda c: tf.reshape(c, [1]), bools()),
    emptiness=(lambda n: tf.zeros([n]), ints(low=0, high=2)),
    number=(tf.identity, ints(low=-1, high=2)),
    constant=(lambda _: tf.constant([False]), bools()),
)
def test_a_condition_that_is_no_scalar_is_true_unless_empty(case):
    def choose(x, selector):
        spec = tf.TensorSpec([4])
        then, otherwise = (tf.function(f).get_concrete_function(spec) for f in (tf.sin, tf.cos))
        return call("StatelessIf", case[0](selector), [x], [tf.float32], then, otherwise)

    check(choose, floats(4), case[1], turns=6)


def test_a_list_of_one_false_counts_as_true():
    def choose(x, flags):
        branches = [tf.function(f).get_concrete_function(x) for f in (tf.abs, tf.negative)]
        return call("StatelessIf", flags > 9, [x], [tf.float32], *branches)[0]

    check(choose, floats(4), floats(1))
