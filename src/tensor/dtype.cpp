#include "tensor/dtype.h"

namespace skerry {
namespace {

struct Row {
  StringRef name;
  size_t size;
};

// TensorFlow numbers its types from 1 without gaps.
constexpr Row kRows[] = {
#define SKERRY_DTYPE(id, number, name, refName, size) {name, size},
#include "tensor/dtype.def"
};

const Row &rowOf(DType dtype) { return kRows[static_cast<int>(dtype) - 1]; }

} // namespace

std::optional<DType> dtypeFromNumber(int64_t number) {
  if (number < 1 || number > std::ssize(kRows))
    return std::nullopt;
  return static_cast<DType>(number);
}

StringRef nameOf(DType dtype) { return rowOf(dtype).name; }

size_t sizeOf(DType dtype) { return rowOf(dtype).size; }

} // namespace skerry
