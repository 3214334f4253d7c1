"""Convert to StableHLO and to TOSA, and run the results in XLA and in TOSA's reference model."""

import subprocess
from pathlib import Path

import iree.compiler
import iree.runtime
import jax
import jax.extend
import numpy as np
from harness import ROOT, assert_close, convert, draw_feeds, run_traced, trace, write_graph
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir.dialects import stablehlo

TOSA_TOOLS = ROOT / "build/tosa/bin"


def write(format, model, *flags, output="model.mlir"):
    """The path of the result, and the summary."""
    return convert(model, *flags, "--to", format, output=output)


def read_stablehlo(path):
    """The text of a file of either kind, as StableHLO's own reader gives it."""
    if Path(path).suffix == ".mlir":
        return Path(path).read_text()
    with make_ir_context() as context:
        return str(stablehlo.deserialize_portable_artifact(context, Path(path).read_bytes()))


def check_in_iree(format, function, x, output):
    check_exchange(format, function, x, output=output)
    (feed,) = draw_feeds([x], 1)
    program = iree.compiler.compile_file(output, target_backends=["vmvx"], input_type=format)
    y = iree.runtime.load_vm_flatbuffer(program, backend="vmvx").main(feed["x0"]).to_host()
    assert_close({"y": y}, {"y": function(feed["x0"])})


def run_in_xla(path, inputs):
    with jax.enable_x64():
        client = jax.extend.backend.get_backend("cpu")
        options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
        program = client.compile_and_load(read_stablehlo(path), client.devices()[:1], options)
        return [np.asarray(y) for y in program.execute([jax.device_put(x) for x in inputs])]


def run_tool(*words):
    done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr + done.stdout


def serialize_tosa(path):
    run_tool(TOSA_TOOLS / "tosa-translate", "--serialize", path, "-o", "model.tosa")
    return "model.tosa"


def run_in_tosa(path, inputs, output_count=1):
    flags = ["--tosa_file", serialize_tosa(path), "--tosa_level", "NONE"]
    flags += ["--flatbuffer_dir", ".", "--output_dir", "."]
    for n, x in enumerate(inputs):
        np.save(f"Input_{n}.npy", x.view("int8") if x.dtype == "uint8" else x)
    for flag, port, count in ("ifm", "Input", len(inputs)), ("ofm", "Output", output_count):
        flags += [f"--{flag}_name", ",".join(f"Tosa{port}_{n}" for n in range(count))]
        flags += [f"--{flag}_file", ",".join(f"{port}_{n}.npy" for n in range(count))]
    run_tool(TOSA_TOOLS / "tosa_reference_model", *flags)
    return [np.load(f"Output_{n}.npy") for n in range(output_count)]


def assert_in_order(results, answers, **closeness):
    """TOSA has neither unsigned types nor int64, so integers are compared in the answers' types."""
    answers = {key: np.asarray(y) for key, y in answers.items()}
    named = {
        key: y.astype(answer.dtype) if answer.dtype.kind in "iub" else y
        for (key, answer), y in zip(answers.items(), results, strict=True)
    }
    assert_close(named, answers, **closeness)


def check_exchange(format, function, *inputs, output="model.mlir", **closeness):
    """Compare `function` in TensorFlow with its conversion to `format`."""
    traced, (feed,) = trace(function, *inputs), draw_feeds(inputs, 1)
    (answers,) = run_traced(traced, [feed])
    written = write(format, *write_graph(traced), output=output)
    if format == "tosa":
        results = run_in_tosa(output, list(feed.values()), len(answers))
    else:
        results = run_in_xla(output, feed.values())
    assert_in_order(results, {key: answers[key] for key in traced.structured_outputs}, **closeness)
    return written
