// The text files from which TensorFlow fills a table: one entry to a line.
#pragma once

#include "tensor/tensor.h"

namespace skerry::formats {

struct VocabularyColumn {
  static constexpr int64_t kWholeLine = -2, kLineNumber = -1;

  int64_t index; // one of the two above, or a field's position
  DType dtype;
  StringRef delimiter;
  int64_t offset = 0; // TensorFlow adds it to line numbers, and to fields only if they are int32
};

/// The first `count` lines of `text`, or all if `count` is -1. Carriage returns are no part of
/// them.
Expected<std::vector<std::string>> readLines(StringRef text, int64_t count);

/// A vector with an element from each line. Strings are views of `lines`.
Expected<Tensor> readColumn(ArrayRef<std::string> lines, const VocabularyColumn &column);

} // namespace skerry::formats
