"""Fails if a file includes a header of a layer that src/CMakeLists.txt lists after its own."""

import re
import sys
from pathlib import Path

SOURCE = Path(sys.argv[1])
LAYERS = re.findall(r"add_subdirectory\((.+)\)", (SOURCE / "CMakeLists.txt").read_text())


def find_layer(path):
    return next((layer for layer in LAYERS if path.startswith(f"{layer}/")), None)


def may_use(layer, other):
    if other == "compat":
        return layer == "compat"
    return LAYERS.index(other) <= LAYERS.index(layer)


faults = []
for file in sorted([*SOURCE.rglob("*.h"), *SOURCE.rglob("*.cpp")]):
    name = str(file.relative_to(SOURCE))
    for header in re.findall(r'^#include "(.+)"', file.read_text(), re.M):
        if (other := find_layer(header)) and not may_use(find_layer(name), other):
            faults.append(f"{name} includes {header}")
sys.exit("\n".join(faults) or 0)
