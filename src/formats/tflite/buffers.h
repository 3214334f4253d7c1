// The bulk of a .tflite file: the data of its constants.
#pragma once

#include "support/output_file.h"
#include "tensor/tensor.h"

namespace skerry::formats::lite {

/// The bytes that a buffer holds for `tensor`.
StorageRef encodeBuffer(const Tensor &tensor);

/// The reverse, for `bytes` that lie in `file`; nothing if they are too few.
std::optional<Tensor> decodeBuffer(StringRef bytes, const InputFile &file, DType dtype,
                                   ArrayRef<int64_t> shape);

/// For each of `tensors`, the position of the first one that has the same type, shape and values.
/// Null entries equal nothing.
std::vector<size_t> findFirstEqual(ArrayRef<const Tensor *> tensors);

struct PlacedBuffer {
  StorageRef bytes;
  uint64_t offset; // in the file
};

/// Writes each buffer after its 4-byte length, on all cores. `buffers` are in the file's order.
Error writeBuffers(ArrayRef<PlacedBuffer> buffers, const Output &file);

} // namespace skerry::formats::lite
