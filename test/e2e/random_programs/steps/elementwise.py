"""Elementwise ops. Each expression keeps its own operands inside the op's domain."""

from ..builder import ALL, BOOLS, FLOATS, INTEGERS, NUMBERS, SIGNED, step


def either_way(b, x, y):
    return f"{x}, {y}" if b.chance() else f"{y}, {x}"


def nonzero(b, x):
    return f"tf.where({x} == 0, tf.constant({b.pick(1, 2, 3)}, {x.dtype!r}), {x})"


@step(SIGNED, weight=2)
def exact_unary(b, x):
    op = b.pick(*"abs negative square nn.relu nn.relu6 identity stop_gradient".split())
    return b.let(f"tf.{op}({x})")


@step(FLOATS, weight=4)
def smooth_unary(b, x):
    anywhere = """exp sin cos tanh sigmoid sinh cosh atan asinh math.erf math.erfc math.expm1 nn.elu
        nn.selu nn.gelu nn.silu nn.softplus nn.softsign nn.leaky_relu math.log_sigmoid""".split()
    if b.chance(0.7):
        return b.let(f"tf.{b.pick(*anywhere)}({x})", rounds=True)
    if b.chance(0.3):
        op = b.pick(*"asin acos atanh tan math.erfinv".split())
        return b.let(f"tf.{op}(tf.clip_by_value({x}, -0.75, 0.75))", rounds=True)
    op = b.pick(*"sqrt rsqrt log log1p reciprocal acosh lgamma digamma".split())
    return b.let(f"tf.math.{op}(tf.abs({x}) + 1.5)", rounds=True)


@step(FLOATS)
def rounding(b, x):
    op = b.pick(*"floor ceil round rint sign is_finite is_nan is_inf".split())
    return b.let(f"tf.math.{op}({x})", jumps=True)


@step(NUMBERS, weight=6)
def arithmetic(b, x):
    ops = "add add subtract multiply multiply maximum minimum".split()
    ops += ["math.squared_difference"] if x.dtype in SIGNED else []
    y = b.partner(x) if b.chance(0.8) else f"tf.constant({b.pick(0, 1, 2, 6)}, {x.dtype!r})"
    return b.let(f"tf.{b.pick(*ops)}({either_way(b, x, y)})")


@step(SIGNED)
def sum_of_several(b, x):
    return b.let(f"tf.add_n({[x, *(b.operand(x.shape, x.dtype) for _ in range(b.between(1, 3)))]})")


@step(SIGNED)
def clip(b, x):
    return b.let(f"tf.clip_by_value({x}, {b.pick(-2, -1, 0)}, {b.pick(0, 1, 6)})")


@step(FLOATS, weight=2)
def smooth_binary(b, x):
    y = b.partner(x)
    positive = f"tf.abs({y}) + 1"
    forms = [f"tf.{op}({x}, {positive})" for op in "divide atan2 math.xlogy math.xlog1py".split()]
    forms += [f"tf.pow({positive}, tf.tanh({x}))", f"tf.pow({x}, {b.pick(0.0, 1.0, 2.0, 3.0)})"]
    forms += [f"tf.math.multiply_no_nan({x}, {y})", f"tf.math.xdivy({x}, {positive})"]
    return b.let(b.pick(*forms), rounds=True)


@step(FLOATS)
def float_division(b, x):
    if b.chance(0.3):
        return b.let(f"tf.math.divide_no_nan({x}, {b.partner(x)})", rounds=True, jumps=True)
    # Only by a power of two is the quotient exact, so that rounding it is safe.
    op = b.pick("math.floordiv", "math.floormod", "truncatemod")
    return b.let(f"tf.{op}({x}, {b.pick(0.5, 2.0, -2.0)})", jumps=True)


@step(INTEGERS, weight=2)
def integer_division(b, x):
    ops = ["math.floordiv", "math.floormod", "truncatediv"]
    ops += ["truncatemod"] if x.dtype in SIGNED else []
    return b.let(f"tf.{b.pick(*ops)}({x}, {nonzero(b, b.partner(x))})")


@step(("int32",), weight=0.5)
def integer_power(b, x):
    return b.let(f"tf.pow({x} % 5 - 2, {b.fresh(b.broadcasting_shape(x.shape), x.dtype, 0, 5)})")


@step(INTEGERS, weight=2)
def bitwise(b, x):
    op = b.pick(*"bitwise_and bitwise_or bitwise_xor left_shift right_shift invert".split())
    if op == "invert":
        return b.let(f"tf.bitwise.invert({x})")
    if op.endswith("shift"):
        return b.let(
            f"tf.bitwise.{op}({x}, {b.fresh(b.broadcasting_shape(x.shape), x.dtype, 0, 4)})"
        )
    return b.let(f"tf.bitwise.{op}({either_way(b, x, b.partner(x))})")


@step(ALL, weight=3)
def compare(b, x):
    ops = ["equal", "not_equal"]
    ops += "less less_equal greater greater_equal".split() if x.dtype in NUMBERS else []
    return b.let(f"tf.{b.pick(*ops)}({either_way(b, x, b.partner(x))})", jumps=True)


@step(BOOLS, weight=2)
def logic(b, x):
    op = b.pick("and", "or", "xor", "not")
    return b.let(f"tf.math.logical_{op}({x if op == 'not' else either_way(b, x, b.partner(x))})")


@step(ALL, weight=2)
def select(b, x):
    if b.chance(0.3):
        condition = b.operand(x.shape[: b.pick(1, x.rank)], "bool")
        return b.let(f"tf.compat.v1.where({condition}, {x}, {b.operand(x.shape, x.dtype)})")
    return b.let(f"tf.where({b.partner(x, 'bool')}, {either_way(b, x, b.partner(x))})")


@step(ALL, weight=4)
def cast(b, x):
    dtype = b.dtype()
    # C++ does not say what becomes of a float that is out of an integer's range.
    is_narrowed = x.dtype in FLOATS and dtype not in SIGNED + BOOLS
    operand = f"tf.clip_by_value({x}, 0, 100)" if is_narrowed else x
    return b.let(f"tf.cast({operand}, {dtype!r})", jumps=dtype not in FLOATS)


@step(FLOATS, weight=0.5)
def gradient(b, x):
    op = b.pick(*"Relu Relu6 LeakyRelu Softplus Softsign Tanh Sigmoid Rsqrt Reciprocal".split())
    first, second = ("gradients", "features") if "Relu" in op or "Soft" in op else ("y", "dy")
    y = b.operand(x.shape, x.dtype)
    return b.let(f"tf.raw_ops.{op}Grad({first}={x}, {second}={y})", rounds=True, jumps="Relu" in op)


@step(FLOATS, weight=0.5)
def fake_quantize(b, x):
    """The steps are halves, so that an exact value is rounded in one way only."""
    forms = [
        "fake_quant_with_min_max_args({}, -2, 5.5, 4)",
        "fake_quant_with_min_max_vars({}, -1.0, 2.5, 3)",
    ]
    return b.let(f"tf.quantization.{b.pick(*forms).format(x)}", jumps=True)
