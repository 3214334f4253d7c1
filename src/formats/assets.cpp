#include "formats/assets.h"

#include "formats/file_kind.h"
#include "support/text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace skerry::formats {

/// With all links followed; empty if there is nothing at `path`.
static std::string findRealPath(const Twine &path) {
  llvm::SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? "" : real.str().str();
}

/// A cache keeps a model as links into one store, so a link may also lead to where the graph is.
static bool staysWithModel(StringRef folder, StringRef realPath) {
  auto isUnder = [&](StringRef root) {
    return !root.empty() && realPath.starts_with((root + "/").str());
  };
  return isUnder(findRealPath(folder)) ||
         isUnder(llvm::sys::path::parent_path(findRealPath(folder + "/saved_model.pb")));
}

bool isAssetPath(StringRef path) {
  return path.starts_with("assets/") && !path.starts_with("assets//") &&
         !llvm::is_contained(llvm::split(path, '/'), "..") && !path.contains('\0');
}

Expected<InputFile> openAsset(StringRef folder, StringRef path) {
  if (folder.empty() || !isAssetPath(path))
    return fail("the file {0} is not one of the model's assets\n"
                "Convert a SavedModel that has the file in its 'assets' folder.",
                quote(path));
  std::string whole = (folder + "/" + path).str();
  if (std::string real = findRealPath(whole); !real.empty() && !staysWithModel(folder, real))
    return fail("{0}: it is a link to {1}, outside the model\nIf that file belongs to the model, "
                "copy it there.",
                printable(whole), quote(real));
  InputFile file = SKERRY_TRY(openInput(whole));
  if (isLfsPointer(file->getBuffer())) // which would pass for a vocabulary of three words
    return explainByFileKind(fail("{0}: it is not the asset itself", whole));
  return file;
}

} // namespace skerry::formats
