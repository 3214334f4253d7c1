// Reads and writes NumPy's .npz archives.
#pragma once

#include "formats/npy.h"

namespace skerry::formats {

struct NamedArray {
  std::string name;
  NpyArray array;
};

/// The arrays of a .npz file, or the one of a .npy file, which has no name.
Expected<std::vector<NamedArray>> openArrays(StringRef path);

Error writeNpz(StringRef path, ArrayRef<std::pair<std::string, Tensor>> arrays);

} // namespace skerry::formats
