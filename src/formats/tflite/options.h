// Operators' options tables, all handled alike by reflection on the schema.
#pragma once

#include "formats/tflite/model.h"

namespace skerry::formats::lite {

Expected<flatbuffers::Offset<void>> writeOptions(flatbuffers::FlatBufferBuilder &builder,
                                                 tflite::BuiltinOptions table,
                                                 ArrayRef<Option> options);

} // namespace skerry::formats::lite
