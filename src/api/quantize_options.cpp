#include "api/quantize_options.h"

#include "api/samples.h"
#include "support/text.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace skerry {

Expected<Quantization> parseQuantization(StringRef name) {
  auto mode = llvm::StringSwitch<std::optional<Quantization>>(name)
                  .CasesLower({"fp16", "float16"}, Quantization::Float16)
                  .CaseLower("dynamic", Quantization::DynamicRange)
                  .CaseLower("int8", Quantization::Int8)
                  .CaseLower("int16x8", Quantization::Int16x8)
                  .Default(std::nullopt);
  if (!mode)
    return fail("{0} is not a kind of quantization\nChoose fp16, dynamic, int8 or int16x8.",
                quote(name));
  return *mode;
}

Expected<DType> parsePortType(StringRef name) {
  for (DType dtype : {DType::F32, DType::I8, DType::U8, DType::I16})
    if (name.equals_insensitive(nameOf(dtype)))
      return dtype;
  return fail("inputs and outputs cannot have the type {0}\nChoose float32, int8, uint8 or int16.",
              quote(name));
}

SampleSource samplesAt(std::string path) {
  return [path = std::move(path)](const Signature &signature) -> Expected<SampleStream> {
    std::string own = path + "/" + signature.key;
    bool hasOwn = llvm::sys::path::filename(own) == signature.key &&
                  !llvm::is_contained({".", ".."}, signature.key) &&
                  llvm::sys::fs::is_directory(own);
    auto samples =
        std::make_shared<Samples>(SKERRY_TRY(Samples::open(hasOwn ? own : path, signature.inputs)));
    auto next = [samples, index = size_t{0}]() mutable -> Expected<std::optional<Sample>> {
      if (index == samples->size())
        return std::nullopt;
      return SKERRY_TRY(samples->read(index++));
    };
    auto positionOf = [samples](size_t index) -> SampleStream::Position {
      auto [file, row] = samples->locate(index);
      return {samples->nameOf(file).str(), row};
    };
    return SampleStream{next, samples->size(), positionOf};
  };
}

} // namespace skerry
