// Files with checksums are taken apart and sealed again, since a wrong checksum ends the reading.
#include "formats/proto/checkpoint.pb.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/sorted_table.h"
#include "mutations.h"
#include "support/crc32c.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/LEB128.h"

#include <map>

namespace skerry::fuzz {

using formats::ZipFile;

std::vector<ZipFile> unzip(StringRef archive) {
  std::vector<ZipFile> files;
  std::string scratch;
  if (auto entries = llvm::expectedToOptional(formats::readZip(archive)))
    for (const formats::ZipEntry &entry : *entries)
      if (auto contents = llvm::expectedToOptional(entry.read(scratch)))
        files.push_back({entry.name.str(), contents->str()});
  return files;
}

/// Changes one of the files whose name has `part` in it, if there is any.
static bool mutateFile(std::string &archive, StringRef part,
                       void (*mutate)(std::string &, Random &), Random &random) {
  std::vector<ZipFile> files = unzip(archive);
  std::vector<ZipFile *> candidates;
  for (ZipFile &file : files)
    if (StringRef(file.name).contains(part))
      candidates.push_back(&file);
  if (candidates.empty())
    return false;
  mutate(random.among(candidates)->contents, random);
  archive.clear();
  llvm::raw_string_ostream stream(archive);
  formats::writeZip(files, stream);
  return true;
}

void mutateArrays(std::string &bytes, Random &random) {
  if (random.oneIn(2) || !mutateFile(bytes, "", mutateText, random))
    mutateText(bytes, random);
}

void mutateSavedModel(std::string &archive, Random &random) {
  auto mutateGraph = [](std::string &bytes, Random &random) {
    mutateProto(bytes, proto::SavedModel(), random);
  };
  if (!random.oneIn(10) || !mutateFile(archive, "assets/", mutateText, random))
    mutateFile(archive, "saved_model.pb", mutateGraph, random);
}

static std::string varints(std::initializer_list<uint64_t> numbers) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  for (uint64_t number : numbers)
    llvm::encodeULEB128(number, stream);
  return bytes;
}

/// Adds a block to `table`, at times a damaged one, and returns its handle.
static std::string appendBlock(std::string &table,
                               const std::map<std::string, std::string> &entries, Random &random) {
  std::string block;
  for (const auto &[key, value] : entries)
    block.append(varints({0, key.size(), value.size()})).append(key).append(value);
  block.append(5, '\0'); // no restart points, and no compression
  if (random.oneIn(8))
    mutateBytes(block, random);
  std::string handle = varints({table.size(), block.size() - 1});
  llvm::raw_string_ostream stream(table);
  llvm::support::endian::write(stream << block, formats::maskCrc(crc32c(block)),
                               llvm::endianness::little);
  return handle;
}

static void mutateIndex(std::string &bytes, Random &random) {
  auto table = llvm::expectedToOptional(formats::readSortedTable(bytes));
  if (!table || table->empty() || random.oneIn(10))
    return mutateBytes(bytes, random);
  std::map<std::string, std::string> entries;
  for (const auto &entry : *table)
    entries.emplace(entry.first(), entry.second);
  auto &[key, value] = *std::next(entries.begin(), static_cast<int>(random.below(entries.size())));
  if (key.empty())
    mutateProto(value, proto::BundleHeaderProto(), random);
  else
    mutateProto(value, proto::BundleEntryProto(), random);

  std::string magic = bytes.substr(bytes.size() - 8);
  bytes.clear();
  std::string data = appendBlock(bytes, entries, random);
  std::string footer = varints({0, 0}) + appendBlock(bytes, {{"\xff", data}}, random);
  footer.resize(40);
  bytes += footer + magic;
}

/// The data needs no seal: `convert` looks at its checksums only once the output is written.
void mutateCheckpoint(std::string &archive, Random &random) {
  if (random.oneIn(4))
    mutateFile(archive, ".data-", mutateBytes, random);
  else
    mutateFile(archive, ".index", mutateIndex, random);
}

} // namespace skerry::fuzz
