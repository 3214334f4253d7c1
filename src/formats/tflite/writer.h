// Writes a `Model` as a .tflite file.
#pragma once

#include "formats/tflite/model.h"
#include "support/output_file.h"

namespace skerry::formats::lite {

struct WriterOptions {
  bool sharesBuffers = true;
  /// Locates data by offsets from the file's start, which a file above 2 GB does in any case.
  bool usesOffsets = false;
};

/// The bytes of the metadata entry `kRuntimeKey` for a release such as "2.14.0".
std::string encodeRuntime(StringRef runtime);

/// Writes `model`. Equal constants share a buffer, and equal models give equal bytes.
Error writeModel(const Model &model, Output &file, WriterOptions options = {});

} // namespace skerry::formats::lite
