// The limit on how much of a mapped tensor stays in memory while it is read.
#pragma once

#include <cstddef>

namespace skerry::formats {

/// While a larger tensor is read, its pages are released after every this many bytes.
constexpr size_t kMostResident = size_t{256} << 20;

} // namespace skerry::formats
