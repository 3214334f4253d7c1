"""Passes on a chain of calls that is deeper than a call stack."""

import subprocess

import pytest
from harness import SKERRY

HANDLE = "tensor<!tf_type.resource<tensor<f32>>>"


def run_on_chain(flag, depth=20_000):
    lines = []
    for n in range(depth):
        lines += [
            f"func.func {f'private @f{n}' if n else '@main'}(%h: {HANDLE}) {{",
            f'"tf.StatefulPartitionedCall"(%h) {{f = @f{n + 1}}} : ({HANDLE}) -> ()',
            "return }",
        ]
    lines.append(f"func.func private @f{depth}(%h: {HANDLE}) {{ return }}")
    command = [SKERRY.with_name("tf-opt"), flag]
    return subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)


@pytest.mark.parametrize("flag", ["-tf-shape-inference", "-tf-hoist-loop-invariant"])
def test_analyses_follow_it(flag):
    assert run_on_chain(flag).returncode == 0


def test_lifting_refuses_it():
    assert "more than 256 deep" in run_on_chain("-tf-promote-resources-to-args").stderr
