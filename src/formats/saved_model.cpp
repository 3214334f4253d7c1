#include "formats/saved_model.h"

#include "formats/proto_file.h"
#include "formats/wire.h"
#include "support/error.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <set>

namespace skerry::formats {

using proto::MetaGraphDef;

static Error corrupt(StringRef path) {
  return fail("{0}: it is truncated, corrupt or not a SavedModel\nCopy or export the model again.",
              path);
}

static Expected<std::string> findModelFile(StringRef folder) {
  for (StringRef name : {"saved_model.pb", "saved_model.pbtxt"})
    if (std::string path = formatted("{0}/{1}", folder, name); llvm::sys::fs::exists(path))
      return path;
  if (llvm::sys::fs::exists(folder + "/saved_model.cpb"))
    return fail("{0}: its graph is in the chunked format (saved_model.cpb), which skerry cannot "
                "read\nSave the model again without experimental_image_format.",
                folder);
  return fail("{0}: this folder has no saved_model.pb\n"
              "Name the folder that tf.saved_model.save or model.export wrote, or a .pb file.",
              folder);
}

/// The tags in the form in which --tags takes them.
static std::string spellTags(const auto &tags) {
  return llvm::join(std::set<std::string>(tags.begin(), tags.end()), ",");
}

static Expected<StringRef> chooseMetaGraph(StringRef path, StringRef message,
                                           ArrayRef<std::string> tags) {
  WireReader wire;
  SmallVector<StringRef> graphs;
  SmallVector<std::string> tagSets;
  wire.forEachField(message, [&](const WireField &graph) {
    if (graph.number != proto::SavedModel::kMetaGraphsFieldNumber)
      return;
    StringRef info = wire.field(graph.payload, MetaGraphDef::kMetaInfoDefFieldNumber);
    graphs.push_back(graph.payload);
    tagSets.push_back(spellTags(wire.parse<proto::MetaInfoDef>(info).tags()));
  });
  if (wire.failed() || graphs.empty())
    return corrupt(path);
  if (tags.empty() && graphs.size() == 1)
    return graphs.front();
  std::string wanted = tags.empty() ? "serve" : spellTags(tags);
  if (auto *found = llvm::find(tagSets, wanted); found != tagSets.end())
    return graphs[found - tagSets.begin()];
  return fail("{0}: no graph in it has the tags {1}\nChoose one with --tags: {2}.", path,
              quote(wanted), quoteAll(tagSets));
}

static void sortByKey(auto &entries) {
  llvm::sort(entries, [](auto &left, auto &right) { return naturalLess(left.key(), right.key()); });
}

Expected<SavedModel> SavedModel::open(StringRef folder, ArrayRef<std::string> tags) {
  SavedModel model;
  model.folder = folder.rtrim('/');
  std::string path = SKERRY_TRY(findModelFile(model.folder));
  InputFile file = SKERRY_TRY(openProtoFile(path, proto::SavedModel()));
  StringRef metaGraph = SKERRY_TRY(chooseMetaGraph(path, file->getBuffer(), tags));

  WireReader wire;
  StringRef graph;
  DenseMap<StringRef, StringRef> collections;
  wire.forEachField(metaGraph, [&](const WireField &field) {
    if (field.number == MetaGraphDef::kGraphDefFieldNumber)
      graph = field.payload;
    else if (field.number == MetaGraphDef::kSaverDefFieldNumber)
      model.restoreOp = wire.parse<proto::SaverDef>(field.payload).restore_op_name();
    else if (field.number == MetaGraphDef::kCollectionDefFieldNumber)
      collections.insert(wire.entry(field.payload));
    else if (field.number == MetaGraphDef::kSignatureDefFieldNumber)
      model.signatures.push_back(wire.parse<proto::SignatureEntry>(field.payload));
    else if (field.number == MetaGraphDef::kAssetFileDefFieldNumber)
      model.assets.push_back(wire.parse<proto::AssetFileDef>(field.payload));
    else if (field.number == MetaGraphDef::kObjectGraphDefFieldNumber)
      model.hasTF2Layout = true;
  });

  // Older models keep their assets in a collection, each as the type's name and the message.
  if (model.assets.empty())
    wire.forEachField(wire.field(collections.lookup("saved_model_assets"),
                                 proto::CollectionDef::kAnyListFieldNumber),
                      [&](const WireField &any) {
                        model.assets.push_back(
                            wire.parse<proto::AssetFileDef>(wire.entry(any.payload).second));
                      });

  // Of the three places that may name the init op, each later one here overrides the earlier.
  for (StringRef name : {"legacy_init_op", "saved_model_main_op"})
    if (auto nodes = wire.parse<proto::CollectionDef>(collections.lookup(name)).node_list();
        !nodes.value().empty())
      model.initOp = nodes.value(0);
  for (proto::SignatureEntry &entry : model.signatures) {
    if (entry.key() == "__saved_model_init_op" && !entry.value().outputs().empty())
      model.initOp = entry.value().outputs(0).value().name();
    sortByKey(*entry.mutable_value()->mutable_inputs());
    sortByKey(*entry.mutable_value()->mutable_outputs());
  }
  llvm::erase_if(model.signatures, [](const proto::SignatureEntry &entry) {
    return entry.key() == "__saved_model_init_op" || entry.key() == "__saved_model_train_op";
  });
  sortByKey(model.signatures);

  if (wire.failed())
    return corrupt(path);
  model.graph = SKERRY_TRY(at(path, Graph::read(graph, file)));
  return model;
}

} // namespace skerry::formats
