#include "support/temporary.h"

#include "support/error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <filesystem>

namespace skerry {

namespace fs = llvm::sys::fs;

std::string resolvePath(StringRef path) {
  constexpr int kMostLinks = 40; // as in Linux
  std::error_code error;
  StringRef trimmed = path.rtrim('/');
  std::filesystem::path place =
      std::filesystem::absolute((trimmed.empty() ? path : trimmed).str(), error);
  for (int links = 0; links < kMostLinks && std::filesystem::is_symlink(place, error); ++links)
    place = place.parent_path() / std::filesystem::read_symlink(place, error);
  std::filesystem::path resolved = std::filesystem::weakly_canonical(place, error);
  return error ? place : resolved;
}

std::string nameTemporaryIn(StringRef folder) {
  // The folder stays out of the pattern, where a '%' in its name would be replaced too.
  llvm::SmallString<128> name, path(folder);
  fs::createUniquePath(kTemporaryPrefix + "%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  llvm::sys::path::append(path, name);
  return path.str().str();
}

Error checkWrite(StringRef path, std::error_code cause) {
  if (!cause)
    return Error::success();
  return fail("{0}: cannot write it: {1}\nChoose a folder that exists, is writable and has room.",
              path, cause.message());
}

Expected<std::unique_ptr<ScratchFolder>> ScratchFolder::create() {
  llvm::SmallString<128> path;
  if (std::error_code error = fs::createUniqueDirectory("skerry", path))
    return fail("there is no room for a temporary folder: {0}\nSet TMPDIR.", error.message());
  std::ignore = fs::setPermissions(path, fs::owner_all);
  return std::make_unique<ScratchFolder>(path.str().str());
}

ScratchFolder::~ScratchFolder() {
  std::ignore = fs::remove_directories(path);
  llvm::for_each(entries, llvm::sys::DontRemoveFileOnSignal);
}

std::string ScratchFolder::nameEntry(const Twine &name) {
  llvm::sys::RemoveFileOnSignal(entries.emplace_back((path + "/" + name).str()));
  return entries.back();
}

} // namespace skerry
