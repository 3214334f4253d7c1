"""How far a program's outputs may be from TensorFlow's, measured on the program itself.

It is run again with noise, of the size of a rounding error, on each value that is not exact. So an
output that is exact must be equal, and one that magnifies errors gets the room that it needs.
"""

import numpy as np
import tensorflow as tf

from .program import execute

# The error of one op, relative to the largest number that it takes or gives.
ROUNDING = {None: 2**-20, "fp16": 2**-10, "dynamic": 2**-7, "int8": 2**-7, "int16x8": 2**-7}
TRIALS = 6
MARGIN = 4  # since a few trials do not find the worst case


def measure_tolerances(program):
    rng, source = np.random.default_rng(0), program.source(with_jitter=True)

    def run(draw_noise):
        def jitter(x, magnitude):
            return x + np.float32(draw_noise(x.shape) * magnitude * ROUNDING[program.quantization])

        model = execute(source, jitter=jitter)["model"]
        return [model(*map(tf.constant, feed.values())) for feed in program.feeds()]

    # Errors may be independent, or all lean one way.
    noises = [lambda shape: rng.uniform(-1, 1, shape), lambda _: rng.choice([-1, 1])]
    clean, errors = run(lambda _: 0), np.zeros(len(program.outputs))
    for trial in range(TRIALS):
        for noisy, outputs in zip(run(noises[trial % 2]), clean, strict=True):
            errors = np.maximum(errors, list(map(distance, noisy, outputs)))
    return MARGIN * errors


def distance(x, y):
    return np.abs(np.asarray(x, float) - np.asarray(y, float)).max(initial=0)
