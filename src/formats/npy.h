// Reads and writes NumPy's .npy format.
#pragma once

#include "support/error.h"
#include "tensor/tensor.h"

namespace skerry::formats {

/// An array as NumPy saves it. Elements are put in order only when they are asked for.
class NpyArray {
public:
  /// `owner` keeps `bytes` alive.
  static Expected<NpyArray> parse(StringRef bytes, std::shared_ptr<const void> owner);

  ArrayRef<int64_t> shape() const { return sizes; }

  Tensor read() const;

  /// The slice at `index` of the first axis.
  Tensor readRow(int64_t index) const;

private:
  Error parseType(StringRef descriptor);
  Tensor readBox(ArrayRef<int64_t> shape, int64_t firstRow) const;

  DType dtype = DType::F32;
  size_t itemSize = 0;
  size_t wordSize = 0; // of the units whose bytes have an order
  bool isBigEndian = false, isFortran = false;
  Shape sizes;
  StringRef data;
  std::shared_ptr<const void> owner;
};

/// The bytes of a .npy file. NumPy has no bfloat16, which becomes float32.
Expected<std::string> printNpy(const Tensor &tensor);

} // namespace skerry::formats
