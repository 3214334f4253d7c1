// Samples from files, as a stream for each signature.
#include "eval/sample_source.h"

#include "eval/samples.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace skerry {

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
