"""Passes on calls and loops that are nested very deeply."""

import subprocess

import pytest
from harness import SKERRY

pytestmark = pytest.mark.release_only  # too large for a build that is not optimized

HANDLE = "tensor<!tf_type.resource<tensor<f32>>>"


def optimize(text, flag):
    command = [SKERRY.with_name("tf-opt"), flag]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)


def run_on_chain(flag, depth=20_000):
    lines = []
    for n in range(depth):
        lines += [
            f"func.func {f'private @f{n}' if n else '@main'}(%h: {HANDLE}) {{",
            f'"tf.StatefulPartitionedCall"(%h) {{f = @f{n + 1}}} : ({HANDLE}) -> ()',
            "return }",
        ]
    lines.append(f"func.func private @f{depth}(%h: {HANDLE}) {{ return }}")
    return optimize("\n".join(lines), flag)


@pytest.mark.parametrize("flag", ["-tf-shape-inference", "-tf-hoist-loop-invariant"])
def test_analyses_follow_a_chain_of_calls(flag):
    assert run_on_chain(flag).returncode == 0


def test_lifting_refuses_a_chain_of_calls():
    assert "more than 256 deep" in run_on_chain("-tf-promote-resources-to-args").stderr


def test_shapes_settle_in_nested_loops_that_each_change_one():
    body = ""
    for n in range(40):
        body = f"""
          %r{n} = "tf.WhileRegion"(%start) ({{
            ^bb0(%a{n}: tensor<?xf32>): "tf.Yield"(%go) : (tensor<i1>) -> ()
          }}, {{
            ^bb0(%a{n}: tensor<?xf32>): {body} "tf.Yield"(%next) : (tensor<2xf32>) -> ()
          }}) {{is_stateless = false, shape_invariant}} : (tensor<1xf32>) -> tensor<?xf32>"""
    ports = "%go: tensor<i1>, %start: tensor<1xf32>, %next: tensor<2xf32>"
    done = optimize(f"func.func @main({ports}) {{ {body} return }}", "-tf-fold-constants")
    assert done.returncode == 0, done.stderr
