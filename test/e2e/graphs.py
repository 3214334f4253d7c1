"""Graphs and SavedModels as TF1 writes them, and their results in a session."""

import shlex
from contextlib import contextmanager

import tensorflow as tf
from harness import refusal

v1 = tf.compat.v1


def placeholder(name, shape=None, dtype="float32"):
    return v1.placeholder(dtype, shape, name)


@contextmanager
def tf1_control_flow():
    v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


class Graph:
    """The graph that `build` makes, written to `path`. What `build` returns is named y."""

    def __init__(self, build, path="model.pb"):
        self.path = path
        with tf.Graph().as_default() as self.graph:
            if (y := build()) is not None:
                tf.identity(y, "y")
        tf.io.write_graph(self.graph, ".", path, as_text=False)

    def run(self, feed, outputs=("y",)):
        def tensor(name):
            return name if ":" in name else f"{name}:0"

        with v1.Session(graph=self.graph) as session:
            fetches = {name: tensor(name) for name in outputs}
            return session.run(fetches, {tensor(name): x for name, x in feed.items()})


def save_tf1(build, path="model"):
    """`build` returns the signature's inputs and outputs."""
    with tf.Graph().as_default(), v1.Session() as session:
        inputs, outputs = build()
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, path, inputs, outputs, v1.tables_initializer())
    return path


def advised_flags(model, *flags):
    """The flags that the model's refusal recommends, as a shell would read them."""
    [line] = (line for line in refusal(model, *flags).splitlines() if ": --" in line)
    return shlex.split(line[line.index(": --") + 2 :])
