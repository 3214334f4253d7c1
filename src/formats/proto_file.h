// Opens a protobuf file, binary or text, as serialized bytes.
#pragma once

#include "support/input_file.h"

namespace google::protobuf {
class Message;
} // namespace google::protobuf

namespace skerry::formats {

/// The serialized message in the file at `path`. A `.pbtxt` is parsed into `scratch` and
/// serialized, so that both encodings share one reader.
Expected<InputFile> openProtoFile(StringRef path, google::protobuf::Message &&scratch);

/// The same for text that is at hand. Errors give `path` as its place.
Expected<InputFile> parseProtoText(StringRef text, StringRef path,
                                   google::protobuf::Message &&scratch);

} // namespace skerry::formats
