#include "formats/tensor_proto.h"

#include "formats/wire.h"
#include "support/error.h"

namespace skerry::formats {

using proto::TensorProto;

std::optional<Shape> readShape(const proto::TensorShapeProto &shape) {
  if (shape.unknown_rank())
    return std::nullopt;
  Shape sizes;
  for (const auto &dim : shape.dim())
    sizes.push_back(dim.size() < 0 ? kDynamicDim : dim.size());
  return sizes;
}

Expected<std::pair<DType, Shape>> readTensorType(proto::DataType number,
                                                 const proto::TensorShapeProto &shape) {
  std::optional<DType> dtype = dtypeFromNumber(number);
  if (!dtype)
    return fail("its element type, number {0}, is unknown", static_cast<int>(number));
  if (sizeOf(*dtype) == 0)
    return fail("skerry cannot read {0} tensors", nameOf(*dtype));
  Shape sizes = readShape(shape).value_or(Shape{kDynamicDim});
  if (std::ssize(sizes) > kMaxRank || !checkedElementCount(sizes))
    return fail("its shape is incomplete or impossibly large\nExport the model again.");
  return std::pair(*dtype, sizes);
}

std::optional<std::vector<uint64_t>> takeLengths(StringRef &bytes, int64_t count) {
  std::vector<uint64_t> lengths;
  while (std::ssize(lengths) < count) {
    std::optional<uint64_t> length = takeVarint(bytes);
    if (!length)
      return std::nullopt;
    lengths.push_back(*length);
  }
  return lengths;
}

std::optional<Tensor> splitStrings(StringRef text, ArrayRef<uint64_t> lengths,
                                   ArrayRef<int64_t> shape) {
  std::vector<StringRef> strings;
  for (uint64_t length : lengths) {
    if (length > text.size())
      return std::nullopt;
    strings.push_back(text.take_front(length));
    text = text.drop_front(length);
  }
  return text.empty() ? std::optional(Tensor::of<StringRef>(shape, strings)) : std::nullopt;
}

template <typename Stored, typename List>
static Tensor narrow(const List &list, DType dtype) {
  // A complex number takes two entries.
  int64_t count = list.size() / (sizeOf(dtype) / sizeof(Stored));
  return Tensor::create(dtype, count, [&](char *bytes) {
    std::copy_n(list.begin(), count * sizeOf(dtype) / sizeof(Stored),
                reinterpret_cast<Stored *>(bytes));
  });
}

/// The elements in the typed list that belongs to `dtype`.
static Tensor listedValues(const TensorProto &tensor, ArrayRef<StringRef> strings, DType dtype) {
  switch (dtype) {
  case DType::F32:
    return narrow<float>(tensor.float_val(), dtype);
  case DType::F64:
    return narrow<double>(tensor.double_val(), dtype);
  case DType::C64:
    return narrow<float>(tensor.scomplex_val(), dtype);
  case DType::C128:
    return narrow<double>(tensor.dcomplex_val(), dtype);
  case DType::F16:
  case DType::BF16:
    return narrow<uint16_t>(tensor.half_val(), dtype);
  case DType::I64:
    return narrow<int64_t>(tensor.int64_val(), dtype);
  case DType::U32:
    return narrow<uint32_t>(tensor.uint32_val(), dtype);
  case DType::U64:
    return narrow<uint64_t>(tensor.uint64_val(), dtype);
  case DType::Bool:
    return narrow<bool>(tensor.bool_val(), dtype);
  case DType::String:
    return Tensor::vector(strings);
  default:
    return sizeOf(dtype) == 1   ? narrow<uint8_t>(tensor.int_val(), dtype)
           : sizeOf(dtype) == 2 ? narrow<uint16_t>(tensor.int_val(), dtype)
                                : narrow<uint32_t>(tensor.int_val(), dtype);
  }
}

static std::optional<Tensor> readContent(StringRef content, DType dtype, ArrayRef<int64_t> shape,
                                         const InputFile &file) {
  if (dtype == DType::String) {
    auto lengths = takeLengths(content, elementCount(shape));
    return lengths ? splitStrings(content, *lengths, shape) : std::nullopt;
  }
  if (content.size() != elementCount(shape) * sizeOf(dtype))
    return std::nullopt;
  return Tensor(dtype, shape, fileStorage(file, content));
}

Expected<Tensor> readTensorProto(StringRef message, const InputFile &file) {
  WireReader wire;
  WireField content{.record = message.substr(message.size())};
  std::vector<StringRef> strings;
  wire.forEachField(message, [&](const WireField &field) {
    if (field.number == TensorProto::kTensorContentFieldNumber)
      content = field;
    else if (field.number == TensorProto::kStringValFieldNumber)
      strings.push_back(field.payload);
  });
  auto tensor =
      wire.parse<TensorProto>(message.take_front(content.record.begin() - message.begin()));
  tensor.MergeFrom(
      wire.parse<TensorProto>(message.take_back(message.end() - content.record.end())));
  if (wire.failed())
    return fail("its tensor is corrupt");

  auto [dtype, shape] = SKERRY_TRY(readTensorType(tensor.dtype(), tensor.tensor_shape()));
  int64_t count = elementCount(shape);
  if (count > 0 && !content.payload.empty()) {
    if (std::optional<Tensor> packed = readContent(content.payload, dtype, shape, file))
      return *packed;
    return fail("its {0} bytes of data do not make a {1}{2} tensor", content.payload.size(),
                nameOf(dtype), formatShape(shape));
  }
  Tensor listed = listedValues(tensor, strings, dtype);
  if (listed.count() == count)
    return listed.reshaped(shape);
  if (listed.count() == 0)
    return Tensor::zeros(dtype, shape);
  // A short list repeats its last value; a long one is cut.
  return Tensor(dtype, shape,
                repeatStorage(listed.storage(), sizeOf(dtype), count * sizeOf(dtype)));
}

} // namespace skerry::formats
