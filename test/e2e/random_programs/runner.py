"""Converts a program, and compares LiteRT's results and `skerry run`'s with TensorFlow's."""

import functools
import itertools
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tensorflow as tf
from harness import KERNELS, Lite, run, run_traced, save, skerry, write_graph

from .builder import TENSORFLOW_ERRORS
from .program import CALLS, execute
from .tolerance import ROUNDING, distance, measure_tolerances


class InvalidProgram(Exception):
    """TensorFlow ran each statement eagerly, but rejects the program as a graph."""


@contextmanager
def control_flow_of(program):
    if program.has_tf1_control_flow:
        tf.compat.v1.disable_control_flow_v2()
    try:
        yield
    finally:
        tf.compat.v1.enable_control_flow_v2()


def export(program):
    """Write the model. Return the words that name it to skerry, and TensorFlow's answers."""
    names = execute(program.source())

    def named(*xs):
        return {f"y{n}": tf.identity(y, f"y{n}") for n, y in enumerate(names["model"](*xs))}

    specs = [tf.TensorSpec(shape, x.dtype, x.name) for x, shape in program.inputs.items()]
    traced = tf.function(named, autograph=False).get_concrete_function(*specs)
    if program.variables:
        module = tf.Module()
        module.state = [x for x in names.values() if isinstance(x, tf.Variable)]
        words = [save(module, traced)]
    else:
        words = write_graph(traced)
    return words, run_traced(traced, program.feeds())


def write_samples(program):
    shutil.rmtree("samples", ignore_errors=True)
    Path("samples").mkdir()
    for call, feed in enumerate(program.feeds()):
        np.savez(f"samples/{call}.npz", **{key: x[None] for key, x in feed.items()})
    return "samples"


def promised_calls(program, lite):
    """The docs state that a model with convolutions or dense layers takes no empty input."""
    has_layers = any("CONV" in op or op == "FULLY_CONNECTED" for op in lite.ops)

    def is_promised(call):
        return not has_layers or all(x.samples[call].size for x in program.inputs)

    # With variables, each call depends on those before it.
    return list((itertools.takewhile if program.variables else filter)(is_promised, CALLS))


class Judge:
    def __init__(self, program, answers):
        self.program, self.answers = program, answers

    @functools.cached_property
    def tolerances(self):
        return measure_tolerances(self.program)

    def find_mismatch(self, call, results):
        for n, output in enumerate(self.program.outputs):
            result, answer = results[f"y{n}"], np.asarray(self.answers[call][f"y{n}"])
            place = f"{output} in call {call}"
            if (result.dtype, result.shape) != (answer.dtype, answer.shape):
                given, wanted = (f"{x.dtype}{x.shape}" for x in (result, answer))
                return f"gives {given} for {place}, not {wanted}"
            # Most results are so close that the tolerance need not be measured.
            error = distance(result, answer)
            if not (error <= ROUNDING[None] * output.noise or error <= self.tolerances[n]):
                return (
                    f"is off by {error:.3g} > {self.tolerances[n]:.3g} for {place}:\n"
                    f"  {result.ravel()[:12].tolist()}, not\n  {answer.ravel()[:12].tolist()}"
                )
        return None


def find_fault(program, litert):
    """What goes wrong with the program, if anything."""
    try:
        with control_flow_of(program):
            (model, *flags), answers = export(program)
    except TENSORFLOW_ERRORS as error:
        raise InvalidProgram from error
    judge, feeds = Judge(program, answers), program.feeds()

    options = ["--quantize", program.quantization] if program.quantization else []
    if program.quantization in ("int8", "int16x8"):
        options += ["--calibration", write_samples(program)]
    done = skerry("convert", model, *flags, *options, "-o", "model.tflite")
    if done.returncode:
        return f"skerry convert ends with status {done.returncode}: {done.stderr}"

    lite = Lite("model.tflite", done.stdout)
    calls = promised_calls(program, lite)
    for kernels, name in zip(KERNELS, ("with", "without"), strict=True):
        outcome = litert.run(lite.path, kernels, [feeds[call] for call in calls])
        if isinstance(outcome, str):
            return f"LiteRT {name} XNNPACK {outcome}"
        for call, results in zip(calls, outcome, strict=True):
            if mismatch := judge.find_mismatch(call, results):
                return f"LiteRT {name} XNNPACK {mismatch}"

    # `skerry run` makes one call. The first is as good as any, since their sizes are shuffled.
    runs = {
        "the model": lambda: run(model, feeds[0], *flags),
        "the .tflite": lambda: lite.run_in_skerry(feeds[0]),
    }
    for name, evaluate in runs.items():
        try:
            mismatch = judge.find_mismatch(0, evaluate())
        except AssertionError as error:
            mismatch = f"fails: {error}"
        if mismatch:
            return f"skerry run on {name} {mismatch}"
    return None
