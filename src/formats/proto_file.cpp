#include "formats/proto_file.h"

#include "formats/proto/tensor.pb.h"
#include "support/error.h"
#include "support/text.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

namespace skerry::formats {
namespace {

namespace protobuf = google::protobuf;

struct FirstProblem final : protobuf::io::ErrorCollector {
  void AddError(int line, int column, const std::string &cause) override {
    if (text.empty())
      text = formatted("{0}:{1}: {2}", line + 1, column + 1, printable(cause));
  }

  /// The parser warns of each field that it skips. Outside `Unread`, that is a mistyped name.
  void AddWarning(int line, int column, const std::string &cause) override {
    if (!StringRef(cause).contains(proto::Unread::descriptor()->full_name()))
      AddError(line, column, cause);
  }

  std::string text;
};

} // namespace

Expected<InputFile> openProtoFile(StringRef path, protobuf::Message &&scratch) {
  InputFile file = SKERRY_TRY(openInput(path));
  if (!path.ends_with_insensitive(".pbtxt"))
    return file;
  return parseProtoText(file->getBuffer(), path, std::move(scratch));
}

Expected<InputFile> parseProtoText(StringRef text, StringRef path, protobuf::Message &&scratch) {
  text = skipByteOrderMark(text);
  if (!llvm::isInt<32>(std::ssize(text)))
    return fail("{0}: protobuf text is limited to 2 GB\nSave the model in binary form.", path);
  protobuf::io::ArrayInputStream stream(text.begin(), static_cast<int>(text.size()));
  FirstProblem problem;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&problem);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(100);
  if (!parser.Parse(&stream, &scratch) || !problem.text.empty())
    return fail("{0}:{1}\nCorrect the text there. A binary file's name should end in .pb.", path,
                problem.text);
  return InputFile(llvm::MemoryBuffer::getMemBufferCopy(scratch.SerializeAsString(), path));
}

} // namespace skerry::formats
