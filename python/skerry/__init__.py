"""Convert, quantize, run, verify and inspect TensorFlow models, with no TensorFlow installed."""

from skerry._api import convert, inspect, run, verify
from skerry._converter import OpsSet, Optimize, RepresentativeDataset, TargetSpec, TFLiteConverter
from skerry._errors import MismatchError, SkerryError, UnsupportedOp, UnsupportedOpsError
from skerry._results import Conversion, Inspection, Verification

__all__ = [
    "Conversion",
    "Inspection",
    "MismatchError",
    "OpsSet",
    "Optimize",
    "RepresentativeDataset",
    "SkerryError",
    "TFLiteConverter",
    "TargetSpec",
    "UnsupportedOp",
    "UnsupportedOpsError",
    "Verification",
    "convert",
    "inspect",
    "run",
    "verify",
]
