#include "formats/npy.h"

#include "kernels/cast.h"
#include "kernels/strided.h"
#include "support/text.h"
#include "tensor/strings.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

namespace skerry::formats {

namespace endian = llvm::support::endian;

constexpr StringRef kMagic = "\x93NUMPY";

constexpr std::pair<DType, StringRef> kTypeCodes[] = {
    {DType::Bool, "b1"}, {DType::I8, "i1"},   {DType::I16, "i2"}, {DType::I32, "i4"},
    {DType::I64, "i8"},  {DType::U8, "u1"},   {DType::U16, "u2"}, {DType::U32, "u4"},
    {DType::U64, "u8"},  {DType::F16, "f2"},  {DType::F32, "f4"}, {DType::F64, "f8"},
    {DType::C64, "c8"},  {DType::C128, "c16"}};

static Error damaged() {
  return fail("it is not a whole NumPy array\nSave it again with numpy.save.");
}

/// What follows `key` in the header, which is a Python dictionary.
static StringRef findEntry(StringRef header, StringRef key) {
  return header.split(("'" + key + "':").str()).second.ltrim();
}

Error NpyArray::parseType(StringRef descriptor) {
  isBigEndian = descriptor.starts_with(">");
  StringRef code = descriptor.ltrim("<>|=");
  if (uint32_t length = 0; (code.starts_with("S") || code.starts_with("U")) &&
                           llvm::to_integer(code.drop_front(), length, 10)) {
    dtype = DType::String;
    wordSize = code.front() == 'U' ? 4 : 1;
    itemSize = wordSize * length;
    return Error::success();
  }
  const auto *known = std::ranges::find(kTypeCodes, code, &std::pair<DType, StringRef>::second);
  if (known == std::end(kTypeCodes))
    return fail("it holds {0}\nSave an array of numbers, or of strings with dtype=bytes.",
                code == "O" ? "pickled Python objects" : "the type " + quote(descriptor));
  dtype = known->first;
  itemSize = sizeOf(dtype);
  wordSize = kComplex.contains(dtype) ? itemSize / 2 : itemSize;
  return Error::success();
}

Expected<NpyArray> NpyArray::parse(StringRef bytes, std::shared_ptr<const void> owner) {
  if (!bytes.consume_front(kMagic) || bytes.size() < 6)
    return damaged();
  bool isFirstVersion = bytes[0] == 1;
  size_t headerSize =
      isFirstVersion ? endian::read16le(bytes.begin() + 2) : endian::read32le(bytes.begin() + 2);
  bytes = bytes.drop_front(isFirstVersion ? 4 : 6);
  StringRef header = bytes.take_front(headerSize), shape = findEntry(header, "shape");
  if (!shape.consume_front("("))
    return damaged();

  NpyArray array;
  SKERRY_TRY(array.parseType(findEntry(header, "descr").substr(1).split('\'').first));
  array.isFortran = findEntry(header, "fortran_order").starts_with("True");
  for (StringRef size : llvm::split(shape.split(')').first, ','))
    if (!size.trim().empty() && !llvm::to_integer(size.trim(), array.sizes.emplace_back(), 10))
      return damaged();
  array.data = bytes.substr(headerSize);
  array.owner = std::move(owner);
  std::optional<int64_t> count = checkedElementCount(array.sizes);
  if (!count || std::ssize(array.sizes) > kMaxRank ||
      std::cmp_greater(*count, array.data.size() / std::max<size_t>(array.itemSize, 1)))
    return damaged();
  return array;
}

/// NumPy pads strings with zeros, and stores text as UTF-32.
static std::string decodeString(StringRef item, bool isText) {
  if (!isText)
    return item.rtrim('\0').str();
  std::string text;
  for (; !item.empty(); item = item.drop_front(4)) {
    char buffer[UNI_MAX_UTF8_BYTES_PER_CODE_POINT], *end = buffer;
    if (llvm::ConvertCodePointToUTF8(endian::read32le(item.begin()), end))
      text.append(buffer, end);
  }
  return StringRef(text).rtrim('\0').str();
}

Tensor NpyArray::readBox(ArrayRef<int64_t> shape, int64_t firstRow) const {
  Ints strides = stridesOf(isFortran ? Shape(llvm::reverse(sizes)) : sizes);
  if (isFortran)
    std::ranges::reverse(strides);
  kernels::Layout from{sizes.empty() ? 0 : firstRow * strides.front(),
                       Ints(ArrayRef(strides).take_back(shape.size()))};
  size_t size = elementCount(shape) * itemSize;
  auto copyTo = [&](char *target) {
    kernels::copyBox(shape, itemSize, data.begin(), from, target, {0, stridesOf(shape)});
    for (size_t word = 0; isBigEndian && word < size; word += wordSize)
      std::reverse(target + word, target + word + wordSize);
  };
  if (dtype != DType::String)
    return Tensor::create(dtype, shape, copyTo);
  std::string items(size, '\0');
  copyTo(items.data());
  std::vector<std::string> strings(elementCount(shape));
  for (auto [index, string] : llvm::enumerate(strings))
    string = decodeString(StringRef(items).substr(index * itemSize, itemSize), wordSize == 4);
  return makeStrings(shape, std::move(strings));
}

Tensor NpyArray::read() const { return readBox(sizes, 0); }

Tensor NpyArray::readRow(int64_t index) const { return readBox(shape().drop_front(), index); }

Expected<std::string> printNpy(const Tensor &tensor) {
  if (tensor.dtype() == DType::BF16)
    return printNpy(kernels::cast(tensor, DType::F32));
  std::string code, data;
  if (tensor.dtype() == DType::String) {
    size_t longest = 1;
    for (StringRef string : tensor.values<StringRef>())
      longest = std::max(longest, string.size());
    for (StringRef string : tensor.values<StringRef>())
      data.append(string).append(longest - string.size(), '\0');
    code = formatted("S{0}", longest);
  } else if (const auto *known =
                 std::ranges::find(kTypeCodes, tensor.dtype(), &std::pair<DType, StringRef>::first);
             known != std::end(kTypeCodes)) {
    code = known->second;
    data = tensor.bytes();
  } else {
    return fail("NumPy has no type for {0}\nChoose other outputs.", nameOf(tensor.dtype()));
  }
  std::string header = "{'descr': '<" + code + "', 'fortran_order': False, 'shape': (";
  for (int64_t size : tensor.shape())
    header += formatted("{0},", size);
  header += ")}";
  char preamble[4] = {1, 0}; // the version, and the header's size
  size_t before = kMagic.size() + sizeof(preamble);
  header.resize(llvm::alignTo(before + header.size() + 1, 64) - before, ' ');
  header.back() = '\n';
  endian::write16le(preamble + 2, header.size());
  return kMagic.str().append(preamble, sizeof(preamble)) + header + data;
}

} // namespace skerry::formats
