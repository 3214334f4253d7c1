#include "formats/file_kind.h"

#include "formats/proto/saved_model.pb.h"
#include "formats/wire.h"
#include "support/input_file.h"
#include "support/text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace skerry::formats {

namespace fs = llvm::sys::fs;

bool isLfsPointer(StringRef bytes) {
  return bytes.starts_with("version https://git-lfs.github.com/spec/");
}

namespace {

constexpr const char *kCheckpoint =
    "it is a checkpoint, which is not a whole model\nRestore it in TensorFlow, with the code that "
    "built the model, and export a SavedModel.";

bool hasExtension(StringRef path, ArrayRef<StringRef> extensions) {
  return llvm::is_contained(extensions, llvm::sys::path::extension(path).lower());
}

bool isWebPage(StringRef bytes) {
  StringRef text = skipByteOrderMark(bytes).ltrim();
  return llvm::any_of(ArrayRef<StringRef>{"<!doctype", "<html", "<head", "<?xml"},
                      [&](StringRef tag) { return text.starts_with_insensitive(tag); });
}

bool isArchive(StringRef bytes) {
  constexpr size_t kTarMagicOffset = 257;
  // zip, gzip, bzip2, xz, zstd and 7z
  constexpr StringRef kMagics[] = {"PK\3\4",      "\x1f\x8b\x08",     "BZh",
                                   "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf"};
  return bytes.substr(kTarMagicOffset).starts_with("ustar") ||
         llvm::any_of(kMagics, [&](StringRef magic) { return bytes.starts_with(magic); });
}

/// Whether `bytes` are a whole protobuf message that has a message or a string as its field
/// `number`.
bool hasField(StringRef bytes, int number) {
  WireReader wire;
  return !wire.field(bytes, number).empty() && !wire.failed();
}

/// Protobuf has no magic numbers. A SavedModel and an ONNX model start with a version, and a
/// GraphDef with a node.
StringRef describeProto(StringRef path, StringRef bytes) {
  constexpr int kOnnxGraph = 7;
  constexpr StringRef kVersionTag = "\x08";
  bool isNamedSavedModel = llvm::sys::path::filename(path) == "saved_model.pb";
  if (!bytes.starts_with(kVersionTag))
    return isNamedSavedModel && hasField(bytes, proto::GraphDef::kNodeFieldNumber)
               ? "it is a bare GraphDef, not the graph of a SavedModel\nGive it another name that "
                 "ends in .pb."
               : "";
  if (hasField(bytes, kOnnxGraph))
    return "it is an ONNX model, which skerry does not read\nGive it a SavedModel folder, a "
           "GraphDef (.pb or .pbtxt), a .tflite or a .mlir file.";
  if (!isNamedSavedModel && hasField(bytes, proto::SavedModel::kMetaGraphsFieldNumber))
    return "it is the graph of a SavedModel\nName it saved_model.pb, beside its 'variables' "
           "folder.";
  return "";
}

StringRef describeFile(StringRef path, StringRef bytes) {
  if (bytes.empty())
    return "it is empty\nCopy or download the model again.";
  if (isLfsPointer(bytes))
    return "it is a Git LFS pointer, not the file itself\nRun 'git lfs pull' in its repository.";
  if (isWebPage(bytes))
    return "it is a web page (HTML or XML), not a model\nDownload the model again, from the link "
           "to the raw file.";
  if (hasExtension(path, {".keras", ".h5", ".hdf5"})) // their names say more than their containers
    return "";
  if (bytes.substr(4).starts_with("TFL3"))
    return hasExtension(path, {".tflite"})
               ? ""
               : "it is a TFLite model\nGive it a name that ends in .tflite.";
  if (isArchive(bytes))
    return "it is an archive or a compressed file\nUnpack it, and name the model that is inside.";
  if (bytes.starts_with("\x89HDF"))
    return "it is an HDF5 file, as Keras writes them\nLoad it in Keras, and export a SavedModel.";
  return describeProto(path, bytes);
}

/// A checkpoint's files share a stem, and the file 'checkpoint' lists the stems of a folder.
bool isCheckpointFile(StringRef path) {
  StringRef name = llvm::sys::path::filename(path);
  return name == "checkpoint" || hasExtension(name, {".index", ".meta", ".ckpt"}) ||
         llvm::sys::path::extension(name).starts_with(".data-");
}

bool isCheckpointFolder(StringRef folder) {
  bool hasIndex = false;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (llvm::sys::path::stem(entry->path()) == "saved_model")
      return false;
    hasIndex |= hasExtension(entry->path(), {".index"});
  }
  return hasIndex;
}

/// Empty if there is nothing to say.
StringRef describe(StringRef path) {
  if (fs::is_directory(path))
    return isCheckpointFolder(path) ? kCheckpoint : "";
  if (!fs::is_regular_file(path))
    return fs::exists(path + ".index") ? kCheckpoint : "";
  std::optional<InputFile> file = llvm::expectedToOptional(openInput(path));
  if (StringRef kind = file ? describeFile(path, (*file)->getBuffer()) : ""; !kind.empty())
    return kind;
  // The checkpoint of a SavedModel is where it belongs.
  return isCheckpointFile(path) && llvm::sys::path::stem(path) != "variables" ? kCheckpoint : "";
}

} // namespace

Error explainByFileKind(Error error) {
  if (!error)
    return error;
  std::string message = toString(std::move(error));
  // A path may have colons of its own.
  for (size_t end = message.find(':'); end < message.find('\n'); end = message.find(':', end + 1)) {
    std::string path = message.substr(0, end);
    if (fs::exists(path + "/saved_model.pb"))
      path += "/saved_model.pb";
    if (StringRef kind = describe(path); !kind.empty())
      return fail("{0}: {1}", path, kind);
  }
  return llvm::createStringError(message);
}

} // namespace skerry::formats
