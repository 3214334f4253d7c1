"""The files that StableHLO comes in: their versions, their ports and their faults."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import skerry as api
import tensorflow as tf
from harness import (
    BATCH,
    assert_close,
    cases,
    check_saved,
    convert,
    floats,
    refusal,
    run,
    save,
    skerry,
    weights,
)
from jax import lax
from jax.experimental import jax2tf
from jax.interpreters.mlir import ir, make_ir_context
from jax_model import JaxModel
from jaxlib.mlir.dialects import stablehlo

ROWS = floats(4, 6)


def network(picture):
    x = lax.conv_general_dilated(picture, weights(3, 2, 2, 2), (1, 1), "SAME").reshape(3, -1)
    return {"scores": jnp.tanh(x[jnp.array([2, 0])] @ weights(16, 5)), "best": x.argmax(1)}


def write_artifact(model, version):
    with make_ir_context():
        module = ir.Module.parse(model.export().mlir_module())
        Path("model.bin").write_bytes(stablehlo.serialize_portable_artifact(module, version))
    return "model.bin"


@pytest.mark.parametrize("version", ["0.9.0", "0.14.0", "0.15.0", "1.0.0", "1.8.0", "1.13.0"])
def test_an_artifact_of_any_version_keeps_its_names(version):
    model = JaxModel(network, floats(1, 2, 4, 4))
    answer = dict(zip(["best", "scores"], model.answers[0], strict=True))
    feed = {"picture": model.feeds[0][0]}
    convert(write_artifact(model, version)).assert_gives([feed], [answer])


def test_input_and_output_choose_a_part():
    model = JaxModel(lambda x: {"sum": x.sum(0), "twice": x * 2}, floats(BATCH, 5))
    path = model.write("export")
    assert convert(path, "--input=x=3,5", "--output=twice").ops == ["MUL"]
    assert list(convert(path, "--input=x=3,5").model.subgraphs[0].tensors[0].shape) == [3, 5]
    assert "'x'" in refusal(path, "--input=y=3,5") and "'sum'" in refusal(path, "--output=s")


def test_run_checks_the_relations_between_sizes():
    path = JaxModel(lambda x, y: x + y, floats(BATCH), floats(BATCH)).write("export")
    np.savez("in.npz", x=np.ones(3, "float32"), y=np.ones(1, "float32"))
    assert skerry("run", path, "--feed=in.npz", "-o", "out.npz").returncode == 1


@pytest.mark.parametrize("form", ["saved_model", "export"])
def test_the_cpu_is_chosen_among_platforms(form):
    def choose(x):
        return lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos)

    assert JaxModel(choose, ROWS, platforms=["cuda", "cpu"]).check(form).ops == ["SIN"]


def test_python_takes_the_exported_object_and_its_bytes():
    model = JaxModel(lambda x: x @ weights(6, 64), ROWS)
    exported = model.export()
    assert api.convert(exported) == api.convert(exported.serialize())
    assert_close(api.run(exported, model.feeds[0]), {"output0": model.answers[0][0]})
    assert api.verify(exported, api.convert(exported, quantize="fp16"))["passes"]


def test_a_jax_model_is_quantized():
    model = JaxModel(lambda x: jax.nn.relu(x @ weights(6, 8)) @ weights(8, 3), ROWS)
    np.save("samples.npy", np.random.default_rng(1).uniform(-2, 2, [16, 4, 6]).astype("float32"))
    lite = convert(model.write("export"), "--quantize=int8", "--calibration=samples.npy")
    answer = {"output0": model.answers[0][0]}
    lite.assert_gives([{"x": model.feeds[0][0]}], [answer], tolerance=0.04)


def test_tensorflow_keeps_running_the_call():
    model = JaxModel(jnp.negative, ROWS)
    model.function = jax.ffi.ffi_call("my_kernel", jax.ShapeDtypeStruct([4, 6], "float32"))
    path = model.write("saved_model")
    assert "my_kernel" in refusal(path)
    convert(path, output="model.mlir")
    assert "XlaCallModule" in Path("model.mlir").read_text()


def write_text(body):
    Path("model.mlir").write_text(
        "func.func @main(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {\n"
        f"  %y = {body}\n  return %y : tensor<3x2xf32>\n}}\n"
    )
    return "model.mlir"


TYPES = "(tensor<2x3xf32>) -> tensor<3x2xf32>"


def test_both_syntaxes_mean_the_same():
    x = np.float32([[1, 2, 3], [4, 5, 6]])
    for op in (
        "stablehlo.transpose %x, dims = [1, 0]",
        '"stablehlo.transpose"(%x) <{permutation = array<i64: 1, 0>}>',
        '"stablehlo.transpose"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>}',
    ):
        assert_close(run(write_text(f"{op} : {TYPES}"), {"arg0": x}), {"output0": x.T})


@cases(
    unknown_op=("stablehlo.shuffle %x", "stablehlo.shuffle"),
    custom_call=("stablehlo.custom_call @my_kernel(%x)", "'my_kernel'"),
    axis_twice=("stablehlo.transpose %x, dims = [1, 1]", "permutation"),
    other_shape=("stablehlo.transpose %x, dims = [0, 1]", "do not fit"),
    no_attribute=("stablehlo.transpose %x", "permutation"),
)
def test_a_wrong_op_is_named(case):
    op, cause = case
    message = refusal(write_text(f"{op} : {TYPES}"))
    assert cause in message and "model.mlir:2" in message


def test_a_newer_op_is_named():
    path = Path(write_artifact(JaxModel(jnp.negative, ROWS), "1.0.0"))
    path.write_bytes(path.read_bytes().replace(b"negate_v1", b"negate_v7"))
    assert "negate_v7 is newer" in refusal(path)


def test_damage_never_crashes():
    path = Path(JaxModel(network, floats(1, 2, 4, 4)).write("export"))
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    path.write_bytes(whole[: len(whole) // 2])
    assert "damaged" in refusal(path)
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] = rng.integers(256)
        path.write_bytes(damaged)
        assert skerry("convert", path, "-o", "model.tflite").returncode in (0, 1)


def test_a_constant_may_have_its_data_at_the_end_of_the_text():
    x = weights(2, 3)
    data = (np.uint32(4).tobytes() + x.T.tobytes()).hex()
    path = Path(write_text("arith.constant dense_resource<w> : tensor<3x2xf32>"))
    text = path.read_text().replace("  return", f"  %z = stablehlo.reshape %x : {TYPES}\n  return")
    path.write_text(text)
    assert "no data" in refusal(path)
    path.write_text(text + f'{{-# dialect_resources: {{ builtin: {{ w: "0x{data}" }} }} #-}}')
    assert_close(run(path, {"arg0": x}), {"output0": x.T})


def test_keras_state_that_is_only_handed_through_is_frozen():
    holder = tf.Module()
    holder.scale, holder.count = tf.Variable(weights(6)), tf.Variable(0.0)
    step = jax2tf.convert(lambda x, s, n: (x * s + n, s, n + 1), with_gradient=False)

    @tf.function(input_signature=[ROWS.spec("x")])
    def serve(x):
        y, scale, count = step(x, holder.scale, holder.count)
        holder.scale.assign(scale)
        holder.count.assign(count)
        return {"y": y}

    lite = check_saved(save(holder, serve), [{"x": weights(4, 6)}] * 2)
    assert lite.ops.count("READ_VARIABLE") == 1


@pytest.mark.parametrize("largest", ["true", "false"])
def test_top_k_call_is_not_taken_for_its_opposite(largest):
    Path("top.mlir").write_text(f"""
    func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {{
      %0:2 = "stablehlo.custom_call"(%x) {{
        call_target_name = "mhlo.topk", mhlo.attributes = {{k = 2 : i64, largest = {largest}}}
      }} : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)
      return %0#0 : tensor<2xf32>
    }}""")
    if largest == "false":
        assert "mhlo.topk" in refusal("top.mlir")
    else:
        (top,) = run("top.mlir", {"x": np.float32([3, 1, 4, 2])}).values()
        assert top.tolist() == [4, 3]
