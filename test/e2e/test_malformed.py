"""Files that parse, but hold what no tool writes. Each stands for a kind that ./dev fuzz found."""

from pathlib import Path

import flatbuffers
import numpy as np
from harness import cases, convert, refusal, skerry
from texts import FLOAT, graph, node, placeholder, sine, write


def main(arguments, body, result="tensor<2xf32>"):
    """A function that returns the `%y` of `body`."""
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"


def exported(properties, before=""):
    return f"""module attributes {{tf_saved_model.semantics}} {{ {before}
      "func.func"() <{{sym_name = "f", {properties}}}> ({{
      ^bb0(%x: tensor<f32>):
        "func.return"() : () -> ()
      }}) {{tf_saved_model.exported_names = ["f"]}} : () -> ()
    }}"""


X, TAKES_SCALAR = "%x: tensor<2xf32>", "function_type = (tensor<f32>) -> ()"


@cases(
    no_function_type=(exported("arg_attrs = [{}]"), "function_type"),
    too_few_argument_attributes=(exported(f"{TAKES_SCALAR}, arg_attrs = []"), "argument attribute"),
    global_without_type=(
        exported(
            f"{TAKES_SCALAR}, arg_attrs = [{{tf_saved_model.bound_input = @v}}]",
            '"tf_saved_model.global_tensor"() {sym_name = "v"} : () -> ()',
        ),
        "requires attribute 'type'",
    ),
    empty_list=(main(X, '%y = "tfl.add_n"() : () -> tensor<2xf32>'), "at least one value"),
    list_of_nothing=(
        main(X + ", %n: none", '%y = "tfl.add_n"(%n) : (none) -> tensor<2xf32>'),
        "cannot have 'none'",
    ),
)
def test_mlir_is_refused(case):
    text, cause = case
    assert cause in refusal(write("model.mlir", text))


def test_variable_without_its_type():
    read = node("v", "VarHandleOp"), node("c", "ReadVariableOp", "v", dtype=FLOAT)
    text = graph(placeholder(), *read, node("y", "AddV2", "x", "c", T=FLOAT))
    assert "lacks the attribute 'dtype'" in refusal(write("model.pbtxt", text))


@cases(
    condition='%y = "tfl.select_v2"(%x, %x, %x) : (F, F, F) -> F',
    axis='%y = "tfl.reverse_v2"(%x, %x) : (F, F) -> F',
)
def test_builtin_is_not_run_on_types_that_its_kernel_misreads(case):
    write("model.mlir", main(X, case.replace("F", "tensor<2xf32>")))
    np.save("in.npy", np.ones(2, "float32"))
    done = skerry("run", "model.mlir", "--feed", "in.npy")
    assert done.returncode == 1 and "cannot run" in done.stderr


def test_misaligned_flatbuffer():
    whole = Path(convert(write("model.pbtxt", sine())).path).read_bytes()
    root = int.from_bytes(whole[:4], "little") + 1
    Path("odd.tflite").write_bytes(root.to_bytes(4, "little") + whole[4:8] + b"\0" + whole[8:])
    assert "corrupt" in refusal("odd.tflite")


@cases(
    untyped_union={"builtinOptionsType": 0}, deprecated_list={"mutatingVariableInputs": [True] * 77}
)
def test_flatbuffer_to_string_checks_all_that_it_follows(case):
    text = graph(placeholder(), node("y", "AddV2", "x", "x", T=FLOAT))
    model, builder = convert(write("model.pbtxt", text)).model, flatbuffers.Builder()
    vars(model.subgraphs[0].operators[0]).update(case)
    builder.Finish(model.Pack(builder), b"TFL3")
    Path("odd.tflite").write_bytes(builder.Output().replace(b"M\0\0\0\1", b"\0\0\0\x70\1"))
    done = skerry("flatbuffer_to_string", "odd.tflite")
    assert done.returncode == 1 and "corrupt" in done.stderr
