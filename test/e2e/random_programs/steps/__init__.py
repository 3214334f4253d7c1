"""The steps that programs are made of, by family of ops. Importing a family registers its steps."""

from . import (  # noqa: F401
    control_flow,
    elementwise,
    images,
    indexing,
    layers,
    reduction,
    shape,
    signals,
    slicing,
    state,
)
