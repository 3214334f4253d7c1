#include "support/temporary.h"

#include "support/error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace skerry {

std::string nameTemporaryBeside(StringRef target) {
  // The folder stays out of the pattern, where a '%' in its name would be replaced too.
  llvm::SmallString<128> name, path(llvm::sys::path::parent_path(target));
  llvm::sys::fs::createUniquePath(".skerry-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  llvm::sys::path::append(path, name);
  return path.str().str();
}

Error checkWrite(StringRef path, std::error_code cause) {
  if (!cause)
    return Error::success();
  return fail("{0}: cannot write it: {1}\nChoose a folder that exists, is writable and has room.",
              path, cause.message());
}

} // namespace skerry
