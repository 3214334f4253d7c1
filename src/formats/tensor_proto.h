// Reads TensorFlow's `TensorProto` and `TensorShapeProto`, without copying packed data.
#pragma once

#include "formats/proto/tensor.pb.h"
#include "tensor/tensor.h"

namespace skerry::formats {

/// The sizes, with `kDynamicDim` for unknown ones; nothing if the rank is unknown.
std::optional<Shape> readShape(const proto::TensorShapeProto &shape);

/// Checks that skerry can hold a tensor of this type and shape.
Expected<std::pair<DType, Shape>> readTensorType(proto::DataType dtype,
                                                 const proto::TensorShapeProto &shape);

/// Reads the serialized `TensorProto` `message`, which lies in `file`. Packed content is not
/// copied.
Expected<Tensor> readTensorProto(StringRef message, const InputFile &file);

/// Removes `count` varint lengths from the front of `bytes`.
std::optional<std::vector<uint64_t>> takeLengths(StringRef &bytes, int64_t count);

/// Cuts `text` into strings of `lengths`, which must add up to all of it.
std::optional<Tensor> splitStrings(StringRef text, ArrayRef<uint64_t> lengths,
                                   ArrayRef<int64_t> shape);

} // namespace skerry::formats
