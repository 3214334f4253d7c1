// Finds what a .tflite holds beyond the schema. The generated accessors pass over such parts, so a
// file from a newer writer would otherwise lose them without a sign.
#pragma once

#include "formats/tflite/schema_generated.h"

#include <string>

namespace skerry::formats::lite {

struct Survey {
  /// The path and a description of the first field, enum value or union member that the schema
  /// lacks or marks as unsupported; empty if there is none.
  std::string unsupported;

  bool hasUntypedUnion = false; // whose table the verifier has not seen
  const char *end = nullptr;    // of the last table, list or string
};

/// Visits every table of `model`, which must have been verified.
Survey surveyModel(const tflite::Model &model);

} // namespace skerry::formats::lite
