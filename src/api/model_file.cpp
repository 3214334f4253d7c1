#include "api/model_file.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace skerry {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// The SavedModel that `input` is, or is the graph file of.
static std::optional<StringRef> findSavedModelFolder(StringRef input) {
  if (fs::is_directory(input))
    return input;
  if (path::filename(input) != "saved_model.pb" && path::filename(input) != "saved_model.pbtxt")
    return std::nullopt;
  return path::has_parent_path(input) ? path::parent_path(input) : ".";
}

Expected<ImportedModel> importModel(MLIRContext &context, StringRef input,
                                    const Selection &selection) {
  if (!fs::exists(input))
    return fail("{0}: there is no such file or folder\nCheck the path.", input);
  if (std::optional<StringRef> folder = findSavedModelFolder(input))
    return importSavedModel(context, *folder, selection);
  std::string extension = path::extension(input).lower();
  if (extension == ".mlir")
    return importMlir(context, input, selection);
  if (extension == ".tflite")
    return importTflite(context, input, selection);
  if (llvm::is_contained({".keras", ".h5", ".onnx"}, extension))
    return fail(
        "{0}: skerry does not read {1} files\n"
        "Give it a SavedModel folder, a GraphDef (.pb or .pbtxt), a .tflite or a .mlir file.",
        input, extension);
  return importGraphDef(context, input, selection);
}

Error checkIsNotInput(StringRef output, StringRef input) {
  bool isInput = false;
  // A folder that is replaced takes along all that is in it.
  llvm::SmallString<128> real;
  if (!fs::real_path(input, real))
    for (StringRef around = real; !around.empty(); around = path::parent_path(around))
      isInput |= fs::equivalent(output, around);
  if (std::optional<StringRef> folder = findSavedModelFolder(input); folder && fs::exists(output)) {
    isInput |= fs::equivalent(output, *folder) ||
               fs::equivalent(output, *folder + "/saved_model.pb") ||
               fs::equivalent(output, *folder + "/saved_model.pbtxt");
    for (StringRef part : {"/variables", "/assets"})
      isInput |= fs::equivalent(path::has_parent_path(output) ? path::parent_path(output) : ".",
                                *folder + part);
  }
  return isInput ? fail("{0}: it is part of the input\nGive -o another path.", output)
                 : Error::success();
}

} // namespace skerry
