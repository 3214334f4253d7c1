// A partitioned variable is saved as boxes of one tensor.
#pragma once

#include "formats/proto/checkpoint.pb.h"
#include "tensor/shape.h"

namespace skerry::formats {

struct Box {
  Ints corner;
  Shape shape;

  bool operator==(const Box &) const = default;

  /// The box that a `RestoreV2` asks for, as in "200 3 100,100:0,3". Empty text means all.
  static std::optional<Box> parse(StringRef text, ArrayRef<int64_t> fullShape);

  /// The box that a checkpoint stores.
  static std::optional<Box> of(const proto::TensorSliceProto &slice, ArrayRef<int64_t> fullShape);

  Box intersect(const Box &other) const;

  /// Where this box begins, counted from the corner of `outer`.
  Ints cornerWithin(const Box &outer) const;
};

/// The key of the index entry that holds `slice` of the tensor `name`.
std::string sliceKey(StringRef name, const proto::TensorSliceProto &slice);

} // namespace skerry::formats
