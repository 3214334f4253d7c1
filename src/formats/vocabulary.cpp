#include "formats/vocabulary.h"

#include "kernels/cast.h"
#include "support/error.h"

namespace skerry::formats {

Expected<std::vector<std::string>> readLines(StringRef text, int64_t count) {
  std::vector<std::string> lines;
  while (!text.empty() && std::ssize(lines) != count) {
    auto [line, rest] = text.split('\n');
    text = rest;
    llvm::erase(lines.emplace_back(line), '\r');
    if (lines.back().empty())
      return fail("line {0} is empty", lines.size());
  }
  if (std::ssize(lines) < count)
    return fail("it has {0} lines, and the table needs {1}", lines.size(), count);
  return lines;
}

template <typename T>
static Expected<Tensor> parseNumbers(ArrayRef<StringRef> fields, DType dtype, T offset = 0) {
  std::vector<T> numbers(fields.size());
  for (auto [line, field] : llvm::enumerate(fields)) {
    bool isInvalid = false;
    if constexpr (std::is_integral_v<T>)
      isInvalid = field.trim().getAsInteger(10, numbers[line]) ||
                  llvm::AddOverflow(numbers[line], offset, numbers[line]);
    else
      isInvalid = field.trim().getAsDouble(numbers[line]);
    if (isInvalid)
      return fail("line {0} has no {1} where the table needs one", line + 1, nameOf(dtype));
  }
  return kernels::cast(Tensor::vector<T>(numbers), dtype);
}

Expected<Tensor> readColumn(ArrayRef<std::string> lines, const VocabularyColumn &column) {
  if (column.index == VocabularyColumn::kLineNumber && column.dtype == DType::I64)
    return Tensor::generate<int64_t>(std::ssize(lines),
                                     [&](int64_t line) { return line + column.offset; });
  std::vector<StringRef> fields;
  for (StringRef line : lines) {
    SmallVector<StringRef> parts;
    line.split(parts, column.delimiter.empty() ? '\t' : column.delimiter.front());
    if (column.index != VocabularyColumn::kWholeLine &&
        (column.index < 0 || column.index >= std::ssize(parts)))
      return fail("line {0} has no field {1}", fields.size() + 1, column.index);
    fields.push_back(column.index < 0 ? line : parts[column.index]);
  }
  if (column.dtype == DType::String)
    return Tensor::vector<StringRef>(fields);
  if (kFloats.contains(column.dtype))
    return parseNumbers<double>(fields, column.dtype);
  if (kIntegers.contains(column.dtype))
    return parseNumbers<int64_t>(fields, column.dtype,
                                 column.dtype == DType::I32 ? column.offset : 0);
  return fail("a table of {0} cannot come from text", nameOf(column.dtype));
}

} // namespace skerry::formats
