"""From a seed to a program."""

from . import steps
from .builder import Builder
from .program import Program, names_in


def generate(seed, attempt=0):
    """One seed in five gives a program to quantize, and one in ten a program with variables."""
    modes = "int8", "int16x8", "int8", "dynamic", "int8", "fp16", "int8"
    quantization = modes[seed // 5 % len(modes)] if seed % 5 == 4 else None
    b = Builder(f"{seed}/{attempt}", is_quantized=bool(quantization))
    variables = steps.state.declare_variables(b) if b.chance(0.1) else []
    results = b.grow(b.between(2, 9))
    read = set().union(*(names_in(each.source.rpartition(" = ")[2]) for each in b.statements))
    outputs = [x for x in results if x.name not in read or b.chance(0.15)] or results[-1:]
    has_tf1_control_flow = not variables and b.chance(0.15)
    return Program(
        b.inputs, variables, b.statements, outputs, quantization, has_tf1_control_flow
    ).pruned()
