from collections.abc import Sequence
from dataclasses import dataclass

from skerry._results import Verification


class SkerryError(Exception):
    """The message has the place and the cause, and then the next step."""


@dataclass(frozen=True)
class UnsupportedOp:
    """Nodes of one type that have no builtin form, for one reason."""

    type: str
    reason: str  # empty if no node of the type has one
    place: str  # of the first of them
    count: int
    is_custom: bool  # not one of TensorFlow's


class UnsupportedOpsError(SkerryError):
    """The ops in `unsupported_ops` stand in the way of a .tflite."""

    def __init__(self, message: str, unsupported_ops: Sequence[UnsupportedOp] = ()) -> None:
        super().__init__(message)
        self.unsupported_ops = list(unsupported_ops)


class MismatchError(SkerryError):
    """Two models give different results, or one gives none. `verification` has the details."""

    def __init__(self, message: str, verification: Verification | None = None) -> None:
        super().__init__(message)
        self.verification = verification
