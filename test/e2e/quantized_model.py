"""A small graph with samples, for the tests of --quantize."""

import numpy as np
from harness import KERNELS, convert, draw_feeds, run_traced, trace, write_graph


class Model:
    """A graph, with samples to calibrate it in samples.npz and others to judge it."""

    def __init__(self, function, *inputs, samples=32):
        traced, feeds = trace(function, *inputs), draw_feeds(inputs, 4 + 2 * samples)
        self.graph, self.feeds = write_graph(traced), feeds[:4]
        self.answers = run_traced(traced, self.feeds)
        self.samples = {key: np.stack([feed[key] for feed in feeds[4::2]]) for key in feeds[0]}
        np.savez("samples.npz", **self.samples)

    def flags(self, mode):
        return *self.graph, "--quantize", mode, "--calibration=samples.npz"

    def quantize(self, mode, *flags):
        return convert(*self.flags(mode), *flags)

    def error(self, lite, below=np.inf):
        """The worse of the relative errors with XNNPACK and without, where answers are `below`."""

        def column(results):
            return np.concatenate(
                [np.ravel(result[key]) for result in results for key in sorted(result)]
            )

        runners = [lite.load(kernels).get_signature_runner() for kernels in KERNELS]
        want = column(self.answers).astype(float)
        part = np.abs(want) < below
        gots = [column([run(**feed) for feed in self.feeds]) for run in runners]
        errors = [np.linalg.norm(got[part] - want[part]) for got in gots]
        return np.max(errors) / np.linalg.norm(want[part])


def left_in_float(lite):
    """The names of the operators that the summary lists so."""
    return set(
        lite.summary.partition("left in float:")[2].split("\n")[0].replace(",", "").split()[1::2]
    )
