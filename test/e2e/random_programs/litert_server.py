"""Runs .tflite files in LiteRT, each in a process of its own, so that a crash or a hang costs one.

As a program, this reads pickled jobs and forks for each, which is far cheaper than starting Python.
"""

import os
import pickle
import signal
import subprocess
import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter

SECONDS = 30


class LiteRt:
    def __enter__(self):
        self.server = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
        return self

    def __exit__(self, *_):
        self.server.communicate()

    def run(self, path, kernels, feeds):
        """The outputs for each of `feeds` in a row, or a string that says what went wrong."""
        pickle.dump((os.path.abspath(path), kernels, feeds), self.server.stdin)
        self.server.stdin.flush()
        return pickle.load(self.server.stdout)


def call(model, feed):
    """Like the signature's runner, which cannot return an empty tensor."""
    signature = model.get_signature_runner()
    inputs = {key: port["index"] for key, port in signature.get_input_details().items()}
    outputs = {key: port["index"] for key, port in signature.get_output_details().items()}
    del signature  # while it lives, the model allocates nothing
    for key, index in inputs.items():
        model.resize_tensor_input(index, feed[key].shape)
    model.allocate_tensors()
    for key, index in inputs.items():
        model.set_tensor(index, feed[key])
    model.invoke()
    ports = {port["index"]: port for port in model.get_output_details()}

    def read(port):
        is_empty = 0 in port["shape"]
        return (
            np.zeros(port["shape"], port["dtype"]) if is_empty else model.get_tensor(port["index"])
        )

    return {key: read(ports[index]) for key, index in outputs.items()}


def run(path, kernels, feeds):
    results = []
    try:
        model = Interpreter(path, experimental_op_resolver_type=kernels)
        for feed in feeds:
            results.append(call(model, feed))
    except (RuntimeError, ValueError) as error:
        return f"fails in call {len(results)}: {error}"
    return results


def run_in_child(job):
    """The pickled outcome."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        signal.alarm(SECONDS)
        with open(writer, "wb") as pipe:
            pickle.dump(run(*job), pipe)
        os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        outcome = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGALRM:
        return pickle.dumps("hangs")
    return pickle.dumps(f"crashes with status {status}") if status else outcome


if __name__ == "__main__":
    while sys.stdin.buffer.peek():
        sys.stdout.buffer.write(run_in_child(pickle.load(sys.stdin.buffer)))
        sys.stdout.buffer.flush()
