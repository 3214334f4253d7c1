#include "formats/checkpoint_slice.h"

namespace skerry::formats {

std::optional<Box> Box::parse(StringRef text, ArrayRef<int64_t> fullShape) {
  if (text.empty())
    return Box{Ints(fullShape.size(), 0), Shape(fullShape)};
  for (int64_t expected : fullShape)
    if (int64_t size = 0;
        text.consumeInteger(10, size) || size != expected || !text.consume_front(" "))
      return std::nullopt;

  SmallVector<StringRef> axes;
  text.split(axes, ':');
  proto::TensorSliceProto slice;
  for (StringRef axis : axes) {
    auto *extent = slice.add_extent();
    if (axis == "-")
      continue;
    int64_t start = 0, length = 0;
    if (axis.consumeInteger(10, start) || !axis.consume_front(",") || axis.getAsInteger(10, length))
      return std::nullopt;
    extent->set_start(start);
    extent->set_length(length);
  }
  return of(slice, fullShape);
}

std::optional<Box> Box::of(const proto::TensorSliceProto &slice, ArrayRef<int64_t> fullShape) {
  if (slice.extent_size() != std::ssize(fullShape))
    return std::nullopt;
  Box box;
  for (auto [extent, size] : llvm::zip(slice.extent(), fullShape)) {
    int64_t length = extent.has_length() ? extent.length() : size;
    if (extent.start() < 0 || length < 0 || length > size - extent.start())
      return std::nullopt;
    box.corner.push_back(extent.start());
    box.shape.push_back(length);
  }
  return box;
}

Box Box::intersect(const Box &other) const {
  Box common;
  for (auto [start, size, otherStart, otherSize] :
       llvm::zip(corner, shape, other.corner, other.shape)) {
    int64_t first = std::max(start, otherStart);
    int64_t end = std::min(start + size, otherStart + otherSize);
    common.corner.push_back(first);
    common.shape.push_back(std::max<int64_t>(end - first, 0));
  }
  return common;
}

Ints Box::cornerWithin(const Box &outer) const {
  Ints offsets;
  for (auto [start, outerStart] : llvm::zip(corner, outer.corner))
    offsets.push_back(start - outerStart);
  return offsets;
}

/// A code whose bytes sort as the numbers do: `n` big-endian bytes, the top `n` bits of which are
/// inverted. `value` is at least -1 and at most `kMaxElements`.
static void appendOrdered(std::string &key, int64_t value) {
  int bytes = 1;
  while (value >= int64_t{1} << (7 * bytes - 1))
    ++bytes;
  uint64_t code = value ^ (((uint64_t{1} << bytes) - 1) << (7 * bytes));
  while (bytes-- > 0)
    key += static_cast<char>(code >> (8 * bytes));
}

std::string sliceKey(StringRef name, const proto::TensorSliceProto &slice) {
  std::string key(1, '\0');
  for (char c : name) {
    key += c;
    if (c == '\0' || c == '\xff')
      key += static_cast<char>(~c);
  }
  key += {'\0', '\1'}; // the end of the name
  if (slice.extent_size() == 0)
    return key + '\0';
  key += {'\1', static_cast<char>(slice.extent_size())};
  for (const auto &extent : slice.extent()) {
    appendOrdered(key, extent.start());
    appendOrdered(key, extent.has_length() ? extent.length() : -1);
  }
  return key;
}

} // namespace skerry::formats
