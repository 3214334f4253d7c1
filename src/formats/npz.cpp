#include "formats/npz.h"

#include "formats/zip.h"
#include "support/output_file.h"
#include "support/text.h"

namespace skerry::formats {

static Expected<NpyArray> readEntry(const ZipEntry &entry, const InputFile &file) {
  auto inflated = std::make_shared<std::string>();
  StringRef bytes = SKERRY_TRY(entry.read(*inflated));
  return NpyArray::parse(bytes, entry.isDeflated ? std::shared_ptr<const void>(inflated) : file);
}

Expected<std::vector<NamedArray>> openArrays(StringRef path) {
  InputFile file = SKERRY_TRY(openInput(path));
  std::vector<NamedArray> arrays;
  if (!file->getBuffer().starts_with("PK")) {
    arrays.push_back({"", SKERRY_TRY(at(path, NpyArray::parse(file->getBuffer(), file)))});
    return arrays;
  }
  for (const ZipEntry &entry : SKERRY_TRY(at(path, readZip(file->getBuffer())))) {
    StringRef name = entry.name;
    name.consume_back(".npy");
    arrays.push_back(
        {name.str(), SKERRY_TRY(at(path + ": array " + quote(name), readEntry(entry, file)))});
  }
  return arrays;
}

Error writeNpz(StringRef path, ArrayRef<std::pair<std::string, Tensor>> arrays) {
  std::vector<ZipFile> entries;
  for (const auto &[name, tensor] : arrays)
    entries.push_back({name + ".npy", SKERRY_TRY(at(quote(name), printNpy(tensor)))});
  std::unique_ptr<OutputFile> file = SKERRY_TRY(OutputFile::create(path));
  SKERRY_TRY(file->writeText([&](llvm::raw_ostream &stream) { writeZip(entries, stream); }));
  return file->commit().takeError();
}

} // namespace skerry::formats
