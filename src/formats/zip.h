// Zip archives, which hold NumPy's arrays and the files that come with a .tflite.
#pragma once

#include "support/error.h"

#include <string>
#include <vector>

namespace skerry::formats {

struct ZipEntry {
  StringRef name;
  StringRef stored; // the bytes in the archive
  uint64_t size;    // of the contents
  uint32_t crc;
  bool isDeflated;

  /// The contents: a view of the archive, or of `scratch` if they had to be inflated.
  Expected<StringRef> read(std::string &scratch) const;
};

/// Whether `bytes` end in an archive. Anything may come before it.
bool endsInZip(StringRef bytes);

/// The entries of the archive at the end of `bytes`, as views.
Expected<std::vector<ZipEntry>> readZip(StringRef bytes);

struct ZipFile {
  std::string name, contents;
};

/// Prints an uncompressed archive that will start at `offset` of its file.
void writeZip(ArrayRef<ZipFile> files, llvm::raw_ostream &stream, uint64_t offset = 0);

} // namespace skerry::formats
