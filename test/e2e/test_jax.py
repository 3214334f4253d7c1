"""StableHLO's ops, as JAX writes them, by value against JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import BATCH, LENGTH, bools, cases, floats, ints, refusal, weights
from jax import lax, nn
from jax_model import FORMS, JaxModel

ROWS, PICTURE = floats(4, 6), floats(2, 7, 6, 4)
LAST = ("NHWC", "HWIO", "NHWC")
both_syntaxes = pytest.mark.parametrize("form", ["export", "text"])


def convolve(x, shape, strides=(1, 1), padding="SAME", layout=LAST, **more):
    kernel = weights(*shape)
    return lax.conv_general_dilated(x, kernel, strides, padding, dimension_numbers=layout, **more)


def slide(x, start, combine, window, strides=None, padding="VALID", **more):
    return lax.reduce_window(x, start, combine, window, strides or [1] * x.ndim, padding, **more)


@both_syntaxes
@cases(
    halves=(lambda x: (lax.round(x / 2), jnp.round(x / 2)), ints(30)),
    just_below_a_half=(lambda x: lax.round(x * 0 + np.float32(0.49999997)), ROWS),
    functions=(lambda x: (jnp.cbrt(x), jnp.arctan(x), lax.erf(x), jnp.sinh(x)), ROWS),
    division=(lambda x, y: (lax.div(x, y), lax.rem(x, y)), ints(40), ints(40, low=-2, high=3)),
    shifts=(
        lambda x, n: (x << n, x >> n, lax.shift_right_logical(x, n)),
        ints(60, low=-500, high=500),
        ints(60, low=-2, high=36),
    ),
    bits=(lambda x: (lax.population_count(x), lax.clz(x), ~x), ints(20, low=-70, high=70)),
    unsigned=(lambda x: (x.astype("uint32") // 3 - 1 > 5).astype("int32"), ints(20)),
    logic=(lambda p, q: (p ^ q, p < q, jnp.maximum(p, q), p.astype("float32")), bools(9), bools(9)),
    precision=(lambda x: lax.reduce_precision(x**9, 5, 3), floats(50, low=-4, high=4)),
    two_broadcasts=(lambda x, y: x[:, None, :1] * y[None, :, None], ROWS, floats(3)),
    broadcast_result=(lambda x: jnp.broadcast_to(x[0], (3, 2, 6)) + 1, ROWS),
    padding=(lambda x: lax.pad(x, 0.5, [(-1, 2, 1), (3, -2, 2)]), ROWS),
    slices=(lambda x, i: lax.dynamic_slice(x, (i[0], i[1]), (2, 3)), ROWS, ints(2)),
    updates=(lambda x, i: lax.dynamic_update_slice(x, -x[:2, :3], (i[0], i[1])), ROWS, ints(2)),
)
def test_elements_and_shapes(form, case):
    JaxModel(*case).check(form)


@both_syntaxes
@cases(
    clamped=(lambda x, i: x[i], ROWS, ints(3, 2)),
    filled=(lambda x, i: jnp.take(x, i, 1, fill_value=-3), ROWS, ints(7)),
    points=(lambda x, i: x[:, i, :, i[::-1]], PICTURE, ints(5, low=0, high=4)),
    batched=(lambda x, i: jnp.take_along_axis(x, i, 0), ROWS, ints(2, 6, low=0, high=4)),
    windows=(
        jax.vmap(lambda x, i: lax.dynamic_slice(x, (i[0], 1, i[1]), (3, 2, 2))),
        PICTURE,
        ints(2, 2),
    ),
    set_or_dropped=(
        lambda x, i: x.at[jnp.arange(3) * 2 + i].set(x[1:] * 2),
        ROWS,
        ints(low=0, high=2),
    ),
    combined=(
        lambda x, i: [getattr(x.at[:, i], how)(x[:, :5]) for how in ("add", "min", "multiply")],
        ROWS,
        ints(5, low=0, high=8),
    ),
    batched_scatter=(jax.vmap(lambda x, i: x.at[i].add(1.0)), ROWS, ints(4, 3, low=0, high=7)),
)
def test_gathers_and_scatters(form, case):
    JaxModel(*case).check(form)


@both_syntaxes
@cases(
    contraction=(lambda x, y: jnp.einsum("abcd,dbe->ecab", x, y), PICTURE, floats(4, 7, 3)),
    reachability=(lambda x: (x > 1) @ (x.T < 0), ROWS),
    cropped=(lambda x: convolve(x, (2, 3, 4, 5), (2, 1), [(-1, 1), (2, -1)]), PICTURE),
    channels_first=(lambda x: convolve(x, (3, 7, 2, 2), layout=("NCHW", "OIHW", "NCHW")), PICTURE),
    depthwise=(lambda x: convolve(x, (3, 3, 1, 8), feature_group_count=4), PICTURE),
    batch_groups=(lambda x: convolve(x, (2, 2, 4, 6), batch_group_count=2), PICTURE),
    spread=(
        lambda x: convolve(x, (3, 2, 4, 3), padding=[(0, 3), (1, 0)], lhs_dilation=(2, 3)),
        PICTURE,
    ),
    spread_and_strided=(
        lambda x: convolve(x, (3, 2, 4, 3), (2, 1), [(1, 1), (0, 0)], lhs_dilation=(3, 2)),
        PICTURE,
    ),
    sum_pool=(lambda x: slide(x, 0.0, lax.add, (1, 1, 3, 2), (1, 1, 2, 1), "SAME"), PICTURE),
    other_start=(lambda x: slide(x, 0.5, lambda a, b: lax.max(a, b), (2, 3), padding="SAME"), ROWS),
    integer_pool=(lambda x: slide(x, 0, lax.add, (5,), (2,), window_dilation=(2,)), ints(20)),
    running=(lambda x: (lax.cumsum(x, 1, reverse=True), lax.cummin(x, 0)), ROWS),
    pool_gradient=(
        jax.grad(lambda x: slide(x, -jnp.inf, lax.max, (2, 3), padding="SAME").sum()),
        ROWS,
    ),
    own_body=(lambda x: lax.reduce(x, 0, lax.bitwise_xor, (0, 2)), ints(3, 2, 5)),
    first_of_ties=(lambda x: (x.argmax(0), x.argmin(1)), ints(5, 8, low=0, high=3)),
    stable_sort=(
        lambda x: (jnp.argsort(x / 2, 0), jnp.sort(x, descending=True)),
        ints(6, 9, low=-2, high=2),
    ),
    two_keys=(lambda x: jnp.lexsort(x), ints(2, 14, low=0, high=3)),
    top=(lambda x: lax.top_k(x, 2), ROWS),
)
def test_layers_and_reductions(form, case):
    JaxModel(*case).check(form)


def recur(xs):
    def step(state, x):
        state = jnp.tanh(state @ weights(3, 3) + x)
        return state, state

    return lax.scan(step, xs[0], xs, reverse=True)


@pytest.mark.parametrize("form", FORMS)
@cases(
    branches=(lambda x, i: lax.switch(i, [jnp.cos, jnp.negative], x), ROWS, ints(low=-1, high=4)),
    loop=(recur, floats(5, 2, 3)),
    dynamic_loop=(recur, floats(LENGTH, BATCH, 3)),
    dynamic_sizes=(
        lambda x: (x.reshape(-1)[1:], x.mean(1) + jnp.arange(x.shape[0])),
        floats(LENGTH, BATCH),
    ),
    dynamic_picture=(
        lambda x: slide(convolve(x, (3, 3, 2, 4)), -jnp.inf, lax.max, (1, 1, 2, 1), (1, 1, 2, 1)),
        floats(BATCH, LENGTH, 6, 2),
    ),
    composite=(lax.composite(lambda x: x * nn.sigmoid(x), "tests.swish"), ROWS),
    unused_input=(lambda x, y, z: z - x, ROWS, ints(2), ROWS),
)
def test_programs(form, case):
    JaxModel(*case).check(form)


def average(x, count):
    return slide(x, 0.0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1)) / count


ONES = np.ones((1, 7, 6, 1), "float32")


def add_up(x):
    return slide(x, 0.0, lax.add, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")


def pad_and_pool(x):
    return slide(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), [(0, 0), (1, 1), (1, 1), (0, 0)])


@cases(
    dense=(lambda x: nn.relu(x @ weights(6, 3) + weights(3)), floats(BATCH, 6), "FULLY_CONNECTED"),
    convolution=(
        lambda x: nn.relu(convolve(x, (3, 3, 4, 2), (2, 2)) + weights(2)),
        PICTURE,
        "CONV_2D",
    ),
    transposed=(
        lambda x: lax.conv_transpose(x, weights(3, 3, 4, 2), (2, 2), "VALID"),
        PICTURE,
        "TRANSPOSE_CONV",
    ),
    softmax=(nn.softmax, floats(BATCH, LENGTH, 5), "SOFTMAX"),
    gelu=(nn.gelu, ROWS, "GELU"),
    argmax=(lambda x: x.argmax(1), ROWS, "ARG_MAX"),
    mean=(lambda x: x.mean(1), ROWS, "MEAN"),
    other_divisor=(lambda x: x.sum(1) / 4, ROWS, "SUM DIV"),
    average_pool=(lambda x: average(x, 4), PICTURE, "AVERAGE_POOL_2D"),
    other_pool_divisor=(lambda x: average(x, 3), PICTURE, "AVERAGE_POOL_2D MUL DIV"),
    pool_without_padding=(lambda x: add_up(x) / add_up(ONES), PICTURE, "AVERAGE_POOL_2D"),
    other_counts=(lambda x: add_up(x) / (add_up(ONES) + 1), PICTURE, "PAD AVERAGE_POOL_2D MUL DIV"),
    pool_after_relu=(lambda x: pad_and_pool(nn.relu(x)), PICTURE, "RELU PAD MAX_POOL_2D"),
    pool_of_negatives=(pad_and_pool, PICTURE, "PADV2 MAX_POOL_2D"),
    exact_gelu=(lambda x: nn.gelu(x, approximate=False), ROWS, "GELU"),
    elu=(nn.elu, ROWS, "ELU"),
    sigmoid=(lambda x: nn.sigmoid(x @ weights(6, 3)), ROWS, "FULLY_CONNECTED LOGISTIC"),
    floor_mod=(lambda x: x % -3, ints(30), "FLOOR_MOD"),
    floor_div=(lambda x: x // 4, ints(30), "FLOOR_DIV"),
    reflection=(lambda x: jnp.pad(x, [(1, 3), (2, 0)], "reflect"), ROWS, "MIRROR_PAD"),
    symmetry=(lambda x: jnp.pad(x, [(4, 1), (0, 2)], "symmetric"), ROWS, "MIRROR_PAD"),
    wide_reflection=(lambda x: jnp.pad(x, [(0, 4), (0, 0)], "reflect"), ROWS, "GATHER"),
    edge=(lambda x: jnp.pad(x, [(0, 0), (2, 3)], "edge"), ROWS, "GATHER"),
    repeat=(lambda x: x.repeat(3, 2), PICTURE, "GATHER"),
    tile=(lambda x: jnp.tile(x, (1, 2, 1, 1)), PICTURE, "GATHER"),
    index_in_range=(
        lambda x: jnp.asarray(weights(6, 2))[x.argmax(1) % 6],
        ROWS,
        "ARG_MAX FLOOR_MOD GATHER",
    ),
    index_too_large=(
        lambda x: jnp.asarray(weights(4, 2))[x.argmax(1) % 6],
        ROWS,
        "ARG_MAX FLOOR_MOD MINIMUM GATHER",
    ),
    bytes=(
        lambda x: jnp.dot(x, x.T, preferred_element_type="int32"),
        ints(3, 40, low=-128, high=128, dtype="int8"),
        "BATCH_MATMUL",
    ),
)
def test_what_jax_spells_out_is_one_op(case):
    function, x, ops = case
    assert JaxModel(function, x).check("export").ops == ops.split()


@cases(
    softplus=(nn.softplus, floats(40, low=-30, high=30)),
    other_sum_of_exponents=(lambda x: jnp.logaddexp(x, 0.5), ROWS),
    other_alpha=(lambda x: nn.elu(x, 0.5), ROWS),
    erfc=(lax.erfc, floats(40, low=-4, high=4)),
    other_correction=(
        lambda x: jnp.where(lax.rem(x, 3) < 0, lax.rem(x, 3) + 4, lax.rem(x, 3)),
        ints(30),
    ),
    counter_beyond_the_end=(
        lambda x: lax.fori_loop(-2, 7, lambda i, s: s * 2 + lax.dynamic_index_in_dim(x, i), x[:1]),
        ROWS,
    ),
    overflowing_index=(lambda x, i: x[(i % 3) * 2**30 + 2**30], ROWS, ints(9)),
    swapped_starts=(lambda x, i: lax.dynamic_slice(x, (i[1], i[0]), (2, 3)), ROWS, ints(2)),
    mirror_of_another=(lambda x: jnp.concatenate([x[:0:-1] * 2, x]), ROWS),
    variance=(lambda x: (x - x.mean(1)[:, None], x.mean(1), x.var(1)), ROWS),
    random_numbers=(lambda seed: jax.random.uniform(jax.random.key(seed), (2, 3)), ints(low=0)),
)
def test_formulas_and_their_near_misses(case):
    JaxModel(*case).check("export")


def test_channels_last_leaves_no_transposes():
    first = ("NCHW", "OIHW", "NCHW")

    def network(x):
        x = nn.relu(convolve(x, (4, 3, 3, 3), layout=first) + weights(4, 1, 1))
        x = slide(x, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2))
        return convolve(
            jnp.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], "reflect"), (2, 4, 3, 3), layout=first
        )

    model = JaxModel(network, floats(BATCH[1], 3, 8, 6))
    model.write("export")
    model.write = lambda _: "model.jax"
    for arrays in model.feeds + model.answers:
        arrays[0] = arrays[0].transpose(0, 2, 3, 1).copy()
    assert "TRANSPOSE" not in model.check("export", "--channels-last").ops
    assert "rank 4" in refusal(JaxModel(jnp.sin, ROWS).write("export"), "--channels-last")
