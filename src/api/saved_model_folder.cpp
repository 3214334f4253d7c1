#include "api/saved_model_folder.h"

#include "formats/assets.h"
#include "formats/fingerprint.h"
#include "formats/saved_model.h"
#include "support/temporary.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <set>

namespace skerry {

namespace fs = llvm::sys::fs;

constexpr StringRef kGraph = kGraphFiles[0], kFingerprint = "fingerprint.pb";
constexpr StringRef kOtherFiles[] = {kFingerprint, "keras_metadata.pb",
                                     "debug/saved_model_debug_info.pb"};

bool holdsSavedModel(StringRef folder) {
  return llvm::any_of(kGraphFiles, [&](StringRef name) { return fs::exists(folder + "/" + name); });
}

/// With one spelling for each file.
static std::string findAssetEntry(StringRef name) {
  llvm::SmallString<128> entry({"assets/", name});
  llvm::sys::path::remove_dots(entry);
  return entry.str().str();
}

std::vector<std::string> listSavedModelFiles(StringRef folder) {
  std::vector<std::string> names;
  for (StringRef name : llvm::concat<const StringRef>(kGraphFiles, kOtherFiles))
    if (fs::exists(folder + "/" + name))
      names.push_back(name.str());

  llvm::Regex checkpoint(R"(^variables(\.index|(\.data)?-[0-9]+-of-[0-9]+)$)");
  std::error_code error;
  for (fs::directory_iterator entry(folder + "/variables", error), end; !error && entry != end;
       entry.increment(error))
    if (StringRef name = llvm::sys::path::filename(entry->path()); checkpoint.match(name))
      names.push_back("variables/" + name.str());

  // Most models have no assets, and reading the graph takes a while.
  if (fs::directory_iterator(folder + "/assets", error) == fs::directory_iterator())
    return names;
  if (auto model = llvm::expectedToOptional(formats::SavedModel::open(folder, {})))
    for (const proto::AssetFileDef &asset : model->assets)
      if (std::string entry = findAssetEntry(asset.filename()); formats::isAssetPath(entry))
        names.push_back(entry);
  return names;
}

static bool hasContents(const Twine &path, StringRef contents) {
  std::optional<InputFile> file = llvm::expectedToOptional(openInput(path));
  return file && (*file)->getBuffer() == contents;
}

Error replaceSavedModel(proto::SavedModel model, const std::map<std::string, InputFile> &assets,
                        OutputFolder &output) {
  StringRef folder = output.getPath();
  std::set<std::string> stale;
  llvm::copy(listSavedModelFiles(folder), std::inserter(stale, stale.end()));
  stale.erase(kGraph.str());
  std::string graph = model.SerializeAsString();

  // The old graph must never meet a new asset. One whose name is taken first gets another, which an
  // interim graph reads.
  std::map<std::string, std::string> interimNames;
  for (const auto &[name, file] : assets) {
    std::string entry = findAssetEntry(name);
    bool isOld = stale.erase(entry);
    if (hasContents(folder + "/" + entry, file->getBuffer()))
      continue;
    if (!isOld && fs::exists(folder + "/" + entry))
      return fail("{0}/{1}: an asset has this name, and the file is not the old model's\nMove it "
                  "away, or give -o another path.",
                  folder, entry);
    if (isOld) {
      interimNames[name] = nameTemporaryIn("");
      entry = findAssetEntry(interimNames[name]);
      stale.insert(entry);
    }
    SKERRY_TRY(output.addFile(entry, file->getBuffer()));
  }

  if (stale.erase(kFingerprint.str()))
    output.remove(kFingerprint);
  if (!interimNames.empty()) {
    for (proto::AssetFileDef &asset : *model.mutable_meta_graphs(0)->mutable_asset_file_def())
      if (auto interim = interimNames.find(asset.filename()); interim != interimNames.end())
        asset.set_filename(interim->second);
    SKERRY_TRY(output.addFile(kGraph, model.SerializeAsString()));
    for (const std::string &name : llvm::make_first_range(interimNames))
      SKERRY_TRY(output.addFile(findAssetEntry(name), assets.at(name)->getBuffer()));
  }
  SKERRY_TRY(output.addFile(kGraph, graph));
  SKERRY_TRY(output.addFile(kFingerprint, formats::makeFingerprint(graph)));

  // The new graph reads none of these.
  for (const std::string &name : stale)
    output.remove(name);
  if (fs::is_symlink_file(folder + "/variables"))
    output.remove("variables");
  output.addFolder("variables"); // some servers look for it
  return Error::success();
}

} // namespace skerry
