#pragma once

#include <cstddef>

namespace skerry::formats {

/// Whoever reads through a larger tensor releases its pages each time that it has come this far.
constexpr size_t kMostResident = size_t{256} << 20;

} // namespace skerry::formats
