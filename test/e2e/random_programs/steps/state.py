"""Variables, which keep their contents from call to call.

The builder does not run the writes. Each is valid whatever the variable holds, and keeps it small.
"""

from dataclasses import dataclass

from ..builder import BOOLS, FLOATS, SIGNED, least, require, step
from ..program import CALLS, Statement, Value, seeded
from .control_flow import bounded, derive, draw_condition
from .indexing import draw_places


@dataclass
class Variable:
    name: str
    initial: Value
    grows: bool  # along its first axis

    def __str__(self):
        return self.name


def declare_variables(b):
    """Give the builder variables, and return the lines that create them."""
    lines = []
    for number in range(b.between(1, 2)):
        shape = [b.between(1, 3) for _ in range(b.between(0, 3))]
        description = b.between(0, 99), shape, b.dtype(SIGNED + BOOLS)
        initial = b.stand_in([seeded(*description).numpy()[...] for _ in CALLS])
        variable = Variable(f"s{number}", initial, grows=bool(shape) and b.chance(0.3))
        declared = [None, *shape[1:]] if variable.grows or (shape and b.chance(0.2)) else shape
        lines.append(f"{variable} = tf.Variable(seeded{description}, shape={declared})")
        b.variables.append(variable)
        b.pool.append(read(b, variable))
    return lines


def read(b, variable):
    """What steps see of a variable that grows is its last rows."""
    value = b.stand_in(variable.initial.samples)
    rows = f"[-{value.shape[0]}:]" if variable.grows else ""
    b.statements.append(Statement(f"{value} = {variable}.read_value(){rows}", [value]))
    return value


def draw_write(b, variable, update):
    shape, dtype = update.shape, update.dtype
    if variable.grows:
        return f"{variable}.assign(tf.concat([{variable}, {update}], 0))"
    writes = [f".assign({update})"]
    if dtype in SIGNED:
        writes += [f".assign_add({update})", f".assign_sub({update})"]
    if dtype in FLOATS and b.chance(0.2):
        operands = f"var={variable}.handle, alpha=0.5, delta={update}"
        return f"tf.raw_ops.ResourceApplyGradientDescent({operands})"
    if shape and dtype in SIGNED:
        op = b.pick("update", "add", "sub")
        places = draw_places(b, shape[:1], shape[:1])
        writes += [f".scatter_nd_{op}({places}, {update})", f"[-1].assign({update}[0])"]
        writes += [f".scatter_{op}(tf.IndexedSlices({update}[:1], [{least(shape[0]) - 1}]))"]
    return f"{variable}{b.pick(*writes)}"


@step(weight=25)
def write_variable(b, x):
    require(b.variables and b.depth == 0)
    variable = b.pick(*b.variables)
    before = read(b, variable)
    block = b.block(x, before)
    update = bounded(block, derive(block, before))
    write = draw_write(block, variable, update)
    if b.chance(0.6):
        source = write
        b.statements += block.statements
    else:
        block.statements.append(Statement(write))
        name, source = block.define(["i"], "[i + 1]")
        if b.chance():
            source += f"\ntf.cond({draw_condition(b)}, lambda: {name}(tf.constant(0)), lambda: [0])"
        else:
            source += f"\ntf.while_loop(lambda i: i < {b.fresh([], 'int32', 0, 3)}, {name}, [0])"
    b.statements.append(Statement(source))
    return read(b, variable)
