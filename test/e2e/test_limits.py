"""Small files that describe far too much are refused, or left unfolded, in 2 GB of memory."""

import io
import resource
import struct
import subprocess
import zipfile
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from harness import SKERRY, Lite, cases, convert
from texts import FLOAT, call, call_chain, const, function, graph, node, placeholder, sine, write

pytestmark = pytest.mark.release_only  # ASan reserves terabytes of address space

X, TERA, DEEP = placeholder(), [10**6, 10**6], 100_000


def capped(*words):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 30, 1 << 30))

    command = [SKERRY, *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, preexec_fn=limit)


def assert_refused(cause, *words):
    done = capped(*words)
    assert done.returncode == 1 and cause in done.stderr, done.stderr
    assert len(done.stderr.splitlines()) >= 2


def added_to_x(*nodes):
    """A graph that adds the node `c` to its input."""
    return graph(X, *nodes, node("y", "AddV2", "x", "c", T=FLOAT))


def cycle(*names):
    def twice(name, callee):
        return function(name, "b:output:0", call("a", callee, "x"), call("b", callee, "a:output:0"))

    functions = map(twice, names, [*names[1:], names[0]])
    return graph(X, call("y", names[0], "x"), functions=functions)


def many_constants(count):
    nodes = [const(f"c{n}", [10**8], float(n)) for n in range(count)]
    total = node("c", "AddN", *(f"c{n}" for n in range(count)), T=FLOAT, N=f"i: {count}")
    return added_to_x(*nodes, total)


def strings(count, value):
    lookup = node("y", "Gather", "c", "i", Tparams="type: DT_STRING", Tindices="type: DT_INT32")
    index = node("i", "Cast", "x", SrcT=FLOAT, DstT="type: DT_INT32")
    return graph(X, const("c", [count], value), index, lookup)


@cases(
    rank=(graph(placeholder(shape=[1] * 255), node("y", "Sin", "x", T=FLOAT)), "254 axes"),
    rank_of_a_constant=(added_to_x(const("c", [1] * 255, 1.0)), "impossibly large"),
    nesting=("node { " + 'attr { key: "a" value { func { ' * DEEP, "too deep"),
    recursion=(cycle("f"), "PartitionedCall"),
    mutual_recursion=(cycle("f", "g", "h"), "calls itself by way of other functions"),
    deep_calls=(call_chain(1000), "more than 256 deep"),
    exponential_calls=(call_chain(60, calls=2), "with its calls inlined"),
    terabytes=(added_to_x(const("c", TERA, 1.0, 2.0)), "repeated values take more than 1.0 GB"),
    terabytes_in_pieces=(many_constants(1000), "repeated values take"),
    many_strings=(strings(10**8, "a"), "repeated values take"),
    long_strings=(strings(10**5, "a" * 10**5), "repeated values take"),
)
def test_graph_past_a_limit(case):
    text, cause = case
    assert_refused(cause, "convert", write("model.pbtxt", text), "-o", "out.tflite")


def aliases(count, uses):
    lines = [f"#a{n + 1} = [{', '.join([f'#a{n}'] * uses)}]\n" for n in range(count)]
    return "#a0 = []\n" + "".join(lines) + f"module attributes {{tf.a = #a{count}}} {{}}"


def returning(sizes):
    tensor = f"tensor<{'x'.join(map(str, sizes))}xf32>"
    return f"""func.func @main() -> {tensor} {{
      %0 = "tf.Const"() {{value = dense<1.0> : {tensor}}} : () -> {tensor}
      return %0 : {tensor}
    }}"""


@cases(
    regions=("module {" * DEEP + "}" * DEEP, "model.mlir:1: it nests more than 1000 deep"),
    attributes=("module attributes {tf.a = " + "[" * DEEP, "nests more than"),
    types=("func.func private @f(" + "tuple<() -> " * DEEP, "nests more than"),
    chain_of_aliases=(aliases(DEEP, 1), "nests more than"),
    tree_of_aliases=(aliases(60, 2), "stands for far more text"),
    rank=(f"func.func @main(%x: tensor<{'1x' * 255}f32>) {{ return }}", "more than 254 axes"),
    elements=(
        f"func.func @main(%x: tensor<{f'{2**40}x' * 3}f32>) {{ return }}",
        "impossibly large",
    ),
    terabytes=(returning(TERA), "repeated values take"),
)
def test_mlir_past_a_limit(case):
    text, cause = case
    assert_refused(cause, "convert", write("model.mlir", text), "-o", "out.mlir")


def test_brackets_in_strings_and_comments_do_not_nest():
    note = 'module attributes {tf.note = "\\\\\\"' + "[" * DEEP + '\\\\"} {\n'
    convert(write("model.mlir", "// " + "(" * DEEP + "\n" + note + returning([2]) + "}"))


@pytest.mark.parametrize("output", ["out.tflite", "out.pb", "out.mlir"])
def test_no_recursion_follows_the_depth_of_a_graph(output):
    links, previous = [], "x"
    for n in range(2000):
        links.append(node(f"sine{n}", "Sin", previous, T=FLOAT))
        links.append(node(f"copy{n}", "Identity", f"sine{n}", T=FLOAT))
        links.append(node(previous := f"sum{n}", "AddV2", f"copy{n}", "x", T=FLOAT))
    done = subprocess.run(
        [SKERRY, "convert", write("model.pbtxt", graph(X, *reversed(links))), "-o", output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (128 << 10, 128 << 10)),
    )
    assert done.returncode == 0


def test_calls_within_the_limits_are_inlined():
    assert convert(write("model.pbtxt", call_chain(4, calls=2))).ops == ["SIN"] * 16
    convert(write("model.pbtxt", call_chain(250)), output="model.mlir")
    assert convert("model.mlir").ops == ["SIN"]


WINDOW = {"T": FLOAT, "strides": "list { i: [1, 1, 1, 1] }", "padding": 's: "SAME"'}
IMAGE, SQUARE = const("a", [1, 500, 500, 1], 1.0, 2.0), const("a", [3000, 3000], 1.0, 2.0)


@cases(
    fill=(const("a", [2], *TERA), const("b", [], 1.0), node("c", "Fill", "a", "b", T=FLOAT)),
    product=(SQUARE, node("c", "MatMul", "a", "a", T=FLOAT)),
    convolution=(IMAGE, const("b", [500, 500, 1, 1], 1.0), node("c", "Conv2D", "a", "b", **WINDOW)),
    pool=(IMAGE, node("c", "MaxPool", "a", ksize="list { i: [1, 500, 500, 1] }", **WINDOW)),
    doubling=(
        const("axis", [], 0),
        const("c28", [2], 1.0, 2.0),
        *(
            node(f"c{n or ''}", "ConcatV2", *[f"c{n + 1}"] * 2, "axis", T=FLOAT, N="i: 2")
            for n in range(28)
        ),
    ),
)
def test_what_would_cost_too_much_is_left_unfolded(case):
    done = capped("convert", write("model.pbtxt", added_to_x(*case)), "-o", "out.tflite")
    assert done.returncode == 0, done.stderr
    assert len(Lite("out.tflite", "").ops) > 1 and Path("out.tflite").stat().st_size < 100e6


def test_an_endless_loop_on_constants_is_left_unfolded():
    text = """!f = tensor<f32>
    func.func @main() -> !f {
      %one = "tf.Const"() {value = dense<1.0> : !f} : () -> !f
      %0 = "tf.WhileRegion"(%one) ({
      ^bb0(%x: !f):
        %true = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        "tf.Yield"(%true) : (tensor<i1>) -> ()
      }, {
      ^bb0(%x: !f):
        %next = "tf.Neg"(%x) : (!f) -> !f
        "tf.Yield"(%next) : (!f) -> ()
      }) {is_stateless = true} : (!f) -> !f
      return %0 : !f
    }"""
    assert "WHILE" in convert(write("model.mlir", text)).ops


def zip_bomb(copies):
    """An archive whose entries all share the same 16 MB of deflated zeros."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", bytes(16 << 20))
    whole = packed.getvalue()
    start, end = whole.rindex(b"PK\1\2"), whole.rindex(b"PK\5\6")
    directory = whole[start:end] * copies
    ending = struct.pack("<4sIHHIIH", b"PK\5\6", 0, copies, copies, len(directory), start, 0)
    return whole[:start] + directory + ending


@pytest.mark.parametrize("copies", [50, 60_000])
def test_zip_that_expands_without_end(copies):
    model = Path(convert(write("model.pbtxt", sine())).path)
    Path("in.npz").write_bytes(zip_bomb(copies))
    assert_refused("times its size", "run", model, "--feed", "in.npz", "-o", "out.npz")
    model.write_bytes(model.read_bytes() + zip_bomb(copies))
    assert_refused("times its size", "convert", model, "-o", "out.tflite")


def test_array_whose_header_describes_terabytes():
    with open("in.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": tuple(TERA)}
        np.lib.format.write_array_header_1_0(file, header)
    model = write("model.pbtxt", sine())
    assert_refused("not a whole NumPy array", "run", model, "--feed", "in.npy", "-o", "out.npz")


def test_tflite_whose_constant_describes_terabytes():
    model = convert(write("model.pbtxt", added_to_x(const("c", [1, 3], 1.0, 2.0)))).model
    [constant] = (t for t in model.subgraphs[0].tensors if model.buffers[t.buffer].data is not None)
    constant.shape = TERA
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    Path("model.tflite").write_bytes(builder.Output())
    assert_refused("does not fill its shape", "convert", "model.tflite", "-o", "out.tflite")


def test_many_ports_take_little_memory():
    pairs = ((placeholder(f"x{n}"), node(f"y{n}", "Tanh", f"x{n}", T=FLOAT)) for n in range(20_000))
    model = write("model.pbtxt", graph(*(each for pair in pairs for each in pair)))
    done = capped("convert", model, "-o", "model.tflite", "--verify", "--quiet")
    assert done.returncode == 0, done.stderr
