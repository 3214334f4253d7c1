"""TFLite's fused recurrent layers, which no TensorFlow op matches, in skerry and in LiteRT."""

import re
from itertools import count
from pathlib import Path

import pytest
from harness import KERNELS, assert_close, cases, convert, refusal, run, weights

STEPS, BATCH, FEATURES, UNITS = 4, 2, 3, 5


def tensor(shape):
    return "tensor<" + "".join(f"{size}x" for size in shape) + "f32>"


class State(tuple):
    """The shape of an operand that the op updates."""


def check_layer(op, attributes, input_shape, operands, output_shape):
    """`operands` are the shapes of the op's constants, or None for those that it leaves out."""
    lines, types, seeds = [], [tensor(input_shape)], count()
    for n, shape in enumerate(operands):
        if shape is None:
            types.append("none")
            lines.append(f'%c{n} = "tfl.no_value"() {{value}} : () -> none')
            continue
        types.append(tensor(shape))
        is_state = isinstance(shape, State)
        numbers = weights(*shape, seed=next(seeds)) * (not is_state)
        value = f'value = dense<"0x{numbers.tobytes().hex()}"> : {types[-1]}'
        mark = ", tfl.is_variable" * is_state
        lines.append(f'%c{n} = "tfl.pseudo_const"() {{{value}{mark}}} : () -> {types[-1]}')
    names, result = "".join(f", %c{n}" for n in range(len(operands))), tensor(output_shape)
    lines.append(f'%y = "tfl.{op}"(%x{names}) {{{attributes}}} : ({", ".join(types)}) -> {result}')
    body = "\n".join([*lines, f"return %y : {result}"])
    Path("model.mlir").write_text(f"func.func @main(%x: {types[0]}) -> {result} {{\n{body}\n}}")

    lite, feed = convert("model.mlir"), weights(*input_shape)
    interpreter = lite.load(KERNELS[1])
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], feed)
    interpreter.invoke()
    (port,) = interpreter.get_output_details()
    assert_close(run(lite.path, {"x": feed}), {port["name"]: interpreter.get_tensor(port["index"])})


@pytest.mark.parametrize("time_major", [False, True])
@cases(plain=(), coupled_gates=("coupled",), all_parts=("peepholes", "projection", "norms"))
def test_lstm(case, time_major):
    outputs = 7 if "projection" in case else UNITS

    def gates(shape, is_present=True):
        shape = shape if is_present else None
        return [None if "coupled" in case else shape, shape, shape, shape]

    operands = [
        *gates((UNITS, FEATURES)),
        *gates((UNITS, outputs)),
        *gates((UNITS,), "peepholes" in case)[:3],
        *gates((UNITS,)),
        *([(outputs, UNITS), (outputs,)] if "projection" in case else [None, None]),
        State((BATCH, outputs)),
        State((BATCH, UNITS)),
        *gates((UNITS,), "norms" in case),
    ]
    attributes = 'fused_activation_function = "TANH", cell_clip = 0.8 : f32, proj_clip = 1.5 : f32'
    leading = (STEPS, BATCH) if time_major else (BATCH, STEPS)
    check_layer(
        "unidirectional_sequence_lstm",
        f"{attributes}, time_major = {str(time_major).lower()}",
        (*leading, FEATURES),
        operands,
        (*leading, outputs),
    )


def test_rnn():
    operands = [(UNITS, FEATURES), (UNITS, UNITS), (UNITS,), State((BATCH, UNITS))]
    attributes = 'fused_activation_function = "RELU", time_major = false'
    shapes = (BATCH, STEPS, FEATURES), operands, (BATCH, STEPS, UNITS)
    check_layer("unidirectional_sequence_rnn", attributes, *shapes)


def test_svdf():
    filters = 2 * UNITS
    operands = [(filters, FEATURES), (filters, STEPS), (UNITS,), State((BATCH, filters * STEPS))]
    attributes = 'fused_activation_function = "RELU", rank = 2 : i32'
    check_layer("svdf", attributes, (BATCH, FEATURES), operands, (BATCH, UNITS))


def test_a_state_that_does_not_start_at_zero_is_refused():
    test_rnn()
    text = Path("model.mlir").read_text()
    state = re.search(r'dense<"0x[08]+">', text).group()
    Path("warm.mlir").write_text(text.replace(state, "dense<0.5>"))
    assert "starts at zero" in refusal("warm.mlir", output="warm.tflite")
