"""Random programs with variables and control flow must compute the same once they are clustered."""

import os
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from harness import SKERRY, skerry

PASSES = """
    -tf-canonicalize-compile-and-replicate-attributes -tf-tpu-cluster-formation
    -tf-device-decompose-resource-ops-in-cluster -tf-resource-op-lifting -tf-merge-control-flow
    -tf-extract-head-tail-outside-compilation -tf-device-constant-sinking -tf-hoist-broadcast-read
    -tf-device-cluster-outlining -tf-replicate-invariant-op-hoisting
""".split()
T, FLAG, HANDLE = "tensor<i32>", "tensor<i1>", "tensor<!tf_type.resource<tensor<i32>>>"
ARITHMETIC = {"AddV2": np.add, "Sub": np.subtract, "Mul": np.multiply, "Maximum": np.maximum}
MEMBER = '_tpu_replicate = "c"'
CPU = "/job:w/replica:0/task:0/device:CPU:0"


@dataclass
class Step:
    """An op of the IR, and what it does to a dictionary of values and variables."""

    text: str
    run: Callable
    reads: set
    writes: set


def run_all(steps, state):
    for step in steps:
        step.run(state)


class Writer:
    """Draws steps on `values`, which may read `readable` variables and write `writable` ones."""

    count = 0

    def __init__(self, rng, values, readable, writable, marks=lambda: ""):
        self.rng, self.values, self.marks = rng, list(values), marks
        self.readable, self.writable = readable, writable

    def name(self):
        Writer.count += 1
        return f"%t{Writer.count}"

    def steps(self, count, depth=2):
        kinds = [self.arithmetic, self.read, self.write] + [self.branch, self.loop] * (depth > 0)
        return [self.rng.choice(kinds)(depth - 1) for _ in range(count)]

    def defines(self, name, text, compute, reads, writes=()):
        self.values.append(name)
        run = lambda state: state.update({name: compute(state)})  # noqa: E731
        return Step(f"{name} = {text}", run, set(reads), {name, *writes})

    def arithmetic(self, _):
        op, (a, b) = self.rng.choice(list(ARITHMETIC)), self.rng.choices(self.values, k=2)
        text = f'"tf.{op}"({a}, {b}) {{{self.marks()}}} : ({T}, {T}) -> {T}'
        return self.defines(self.name(), text, lambda s: ARITHMETIC[op](s[a], s[b]), [a, b])

    def read(self, _):
        v = self.rng.choice(self.readable)
        text = f'"tf.ReadVariableOp"({v}) {{{self.marks()}}} : ({HANDLE}) -> {T}'
        return self.defines(self.name(), text, lambda s: s[v], [v])

    def write(self, _):
        v, x = self.rng.choice(self.writable), self.rng.choice(self.values)
        op, keeps = self.rng.choice([("Assign", 0), ("AssignAdd", 1)])
        text = f'"tf.{op}VariableOp"({v}, {x}) {{{self.marks()}}} : ({HANDLE}, {T}) -> ()'
        return Step(text, lambda s: s.update({v: s[x] + keeps * s[v]}), {x}, {v})

    def region(self, depth, arguments=()):
        inner = Writer(self.rng, [*self.values, *arguments], self.readable, self.writable)
        steps = inner.steps(self.rng.randint(0, 3), depth)
        result = self.rng.choice(inner.values[-3:])
        reads = {result}.union(*(step.reads for step in steps))
        writes = set().union(*(step.writes for step in steps))

        def run(state):
            run_all(steps, state)
            return state[result]

        return Step("\n".join(step.text for step in steps), run, reads, writes), result

    def attributes(self, *own):
        return "{" + ", ".join(filter(None, [*own, self.marks()])) + "}"

    def branch(self, depth):
        flag = self.rng.choice(["%yes", "%no"])
        (then, x), (other, y) = self.region(depth), self.region(depth)
        text = f"""\
"tf.IfRegion"({flag}) ({{ {then.text}
  "tf.Yield"({x}) : ({T}) -> ()
}}, {{ {other.text}
  "tf.Yield"({y}) : ({T}) -> ()
}}) {self.attributes("is_stateless = false")} : ({FLAG}) -> {T}"""
        taken = then if flag == "%yes" else other
        reads, writes = then.reads | other.reads, then.writes | other.writes
        return self.defines(self.name(), text, taken.run, reads, writes)

    def loop(self, depth):
        first, name, i, x = self.rng.choice(self.values), self.name(), self.name(), self.name()
        body, result = self.region(depth, [x])
        text = f"""\
"tf.WhileRegion"({first}, %zero) ({{ ^bb0({x}: {T}, {i}: {T}):
  {i}_more = "tf.Less"({i}, %two) : ({T}, {T}) -> {FLAG}
  "tf.Yield"({i}_more) : ({FLAG}) -> ()
}}, {{ ^bb0({x}: {T}, {i}: {T}):
  {body.text}
  {i}_next = "tf.AddV2"({i}, %one) : ({T}, {T}) -> {T}
  "tf.Yield"({result}, {i}_next) : ({T}, {T}) -> ()
}}) {self.attributes("is_stateless = false")} : ({T}, {T}) -> ({T}, {T})"""

        def compute(state):
            state[x] = state[first]
            for _ in range(2):
                state[x] = body.run(state)
            return state[x]

        step = self.defines(name, text, compute, body.reads | {first}, body.writes)
        step.text = step.text.replace(" =", f", {i}_last =", 1)
        return step


def interleave(rng, steps):
    """Another order of `steps` that keeps their dependencies."""
    order = []
    for step in steps:
        tied = [
            position + 1
            for position, other in enumerate(order)
            if step.writes & (other.reads | other.writes) or step.reads & other.writes
        ]
        order.insert(rng.randint(max(tied, default=0), len(order)), step)
    return order


def make_program(seed):
    """The IR of a program around one TPU computation, and the values that it returns."""
    rng = random.Random(seed)
    replicas = rng.choice([1, 2])
    own = [f"%v{replica}" for replica in range(replicas)]
    variables = ["%shared", *own]
    start = {"%zero": 0, "%one": 1, "%two": 2, "%a": 3, "%b": -7}
    state = {name: np.int32(value) for name, value in start.items()}
    state |= dict.fromkeys(variables, state["%a"])

    host = Writer(rng, ["%a", "%b"], variables, variables)
    steps = host.steps(4)
    feeds = rng.choices(host.values, k=replicas)
    marker = '{} = "tf.TPUReplicatedInput"({}) : ({}) -> {}'
    for name, sources, kind in ("%x", feeds, T), ("%v", own, HANDLE):
        text = marker.format(name, ", ".join(sources), ", ".join([kind] * replicas), kind)
        steps.append(Step(text, lambda _: None, set(sources), {name}))
    run_all(steps, state)

    def marks():
        return MEMBER + rng.choice(["", "", ', _xla_outside_compilation = "0"'])

    device = Writer(rng, [*host.values, "%x"], ["%shared", "%v"], ["%v"], marks)
    compiled = [*device.steps(7), device.arithmetic(0)]
    outputs = [f"%y{replica}" for replica in range(replicas)]
    for feed, variable, output in zip(feeds, own, outputs, strict=True):
        state |= {"%x": state[feed], "%v": state[variable]}
        run_all(compiled, state)
        state |= {variable: state["%v"], output: state[device.values[-1]]}
    for step in compiled:
        step.reads |= set(own) if "%v" in step.reads else set()
        step.writes |= set(own) if "%v" in step.writes else set()
    text = f'{", ".join(outputs)} = "tf.TPUReplicatedOutput"({device.values[-1]})'
    text += f" : ({T}) -> ({', '.join([T] * replicas)})"
    steps += [*compiled, Step(text, lambda _: None, {device.values[-1]}, set(outputs))]

    host.values += outputs
    after = host.steps(4)
    for variable in variables:
        host.readable = [variable]
        after.append(host.read(0))
    run_all(after, state)

    lines = [
        f'{k} = "tf.Const"() {{value = dense<{v}> : {T}}} : () -> {T}' for k, v in start.items()
    ]
    for v in variables:
        lines += [
            f'{v} = "tf.VarHandleOp"() {{shared_name = "{v}", device = "{CPU}"}} : () -> {HANDLE}',
            f'"tf.AssignVariableOp"({v}, %a) : ({HANDLE}, {T}) -> ()',
        ]
    lines += [
        f'"tf.TPUReplicateMetadata"() {{{MEMBER}, num_replicas = {replicas}}} : () -> ()',
        *(step.text for step in interleave(rng, steps + after)),
        f"return {', '.join(host.values)} : {', '.join([T] * len(host.values))}",
    ]
    devices = [CPU, *(CPU.replace("CPU:0", kind) for kind in ["TPU_SYSTEM:0", "TPU:0", "TPU:1"])]
    names = ",".join(f"out{index}" for index in range(len(host.values)))
    header = f"""\
module attributes {{tf.devices = {str(devices).replace("'", '"')}}} {{
func.func @main(%yes: {FLAG}, %no: {FLAG}) -> ({", ".join([T] * len(host.values))})
    attributes {{tf.entry_function = {{inputs = "yes,no", outputs = "{names}"}}}} {{"""
    return "\n".join([header, *lines, "}}"]), [state[value] for value in host.values]


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("seed", range(int(os.environ.get("SKERRY_RANDOM_GRAPHS", "100"))))
def test_clustering_keeps_results_and_variables(seed):
    program, expected = make_program(seed)
    command = [SKERRY.with_name("tf-opt"), *PASSES, "-o", "clustered.mlir"]
    done = subprocess.run(command, input=program, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    np.savez("feed.npz", yes=True, no=False)
    done = skerry("run", "clustered.mlir", "--feed", "feed.npz", "-o", "out.npz")
    assert done.returncode == 0, done.stderr
    results = np.load("out.npz")
    assert [results[f"out{index}"] for index in range(len(expected))] == expected
