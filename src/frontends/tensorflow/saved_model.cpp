// Imports a SavedModel: a function for each selected signature, its initializer and its variables.
#include "formats/saved_model.h"

#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/types.h"
#include "formats/tensor_proto.h"
#include "frontends/import.h"
#include "frontends/tensorflow/inner_tensors.h"
#include "frontends/tensorflow/module_importer.h"
#include "frontends/tensorflow/node_order.h"
#include "frontends/tensorflow/ports.h"
#include "frontends/tensorflow/variables.h"
#include "support/spelling.h"
#include "support/text.h"

#include "llvm/ADT/SetVector.h"

namespace skerry {

using proto::SignatureEntry;
using Port = proto::SignatureDef::PortEntry;

static std::vector<std::string> keysOf(const auto &entries) {
  std::vector<std::string> keys;
  for (const auto &entry : entries)
    keys.push_back(entry.key());
  return keys;
}

template <typename Entries>
static auto *findKey(const Entries &entries, StringRef key) {
  auto found = llvm::find_if(entries, [&](const auto &entry) { return entry.key() == key; });
  return found == entries.end() ? nullptr : &*found;
}

static Expected<std::vector<std::string>> chooseSignatures(ArrayRef<SignatureEntry> all,
                                                           const Selection &selection) {
  if (all.empty())
    return fail("it has no signatures\nSave it with tf.saved_model.save(model, path, "
                "signatures=...), or a Keras 3 model with model.export(path).");
  for (StringRef key : selection.signatures)
    if (!findKey(all, key))
      return fail("it has no signature {0}{1}\nChoose from {2} with --signature.", quote(key),
                  suggest(key, keysOf(all)), quoteAll(keysOf(all)));
  if (selection.allSignatures)
    return keysOf(all);
  if (!selection.signatures.empty())
    return selection.signatures;
  return findKey(all, "serving_default") ? std::vector<std::string>{"serving_default"}
                                         : keysOf(all);
}

namespace {

/// The keys of the inputs and the outputs of some signatures.
struct Keys {
  explicit Keys(ArrayRef<const SignatureEntry *> signatures) {
    for (const SignatureEntry *signature : signatures) {
      llvm::append_range(inputs, keysOf(signature->value().inputs()));
      llvm::append_range(outputs, keysOf(signature->value().outputs()));
    }
  }

  /// The names that are no keys stand for tensors.
  InnerCut findInnerCut(const Selection &selection) const {
    return InnerCut::select(
        selection, [&](StringRef name) { return !llvm::is_contained(inputs, name); },
        [&](StringRef name) { return !llvm::is_contained(outputs, name); });
  }

  Error check(const InnerCut &cut, ModuleOp module) const {
    for (const InputChoice &input : cut.inputs)
      if (!hasNodeFor(module, input.name))
        return fail("it has no input {0}{1}\nChoose from {2} with --input.", quote(input.name),
                    suggest(input.name, inputs), quoteAll(inputs));
    for (const std::string &output : cut.outputs)
      if (!llvm::is_contained(outputs, output) && !hasNodeFor(module, output))
        return fail("it has no output {0}{1}\nChoose from {2} with --output.", quote(output),
                    suggest(output, outputs), quoteAll(outputs));
    return Error::success();
  }

  std::vector<std::string> inputs, outputs;
};

} // namespace

static Expected<std::string> tensorOf(const Port &port) {
  if (!port.value().name().empty())
    return port.value().name();
  return fail("{0} is a sparse or ragged tensor, which a signature here cannot have\n"
              "Export its components as plain tensors.",
              quote(port.key()));
}

/// `type`, with what the signature and the user add for `port`. The node is what TensorFlow checks
/// a value against, so it comes first.
static Expected<TensorType> refineInputType(TensorType type, const Port &port,
                                            const Selection &selection) {
  if (port.value().has_tensor_shape())
    type = cast<TensorType>(
        refineType(type, makeTensorType(formats::readShape(port.value().tensor_shape()),
                                        type.getElementType())));
  auto given = llvm::find_if(selection.inputs,
                             [&](const InputChoice &input) { return input.name == port.key(); });
  return applyShape(port.key(), type,
                    given == selection.inputs.end() ? std::nullopt : given->shape);
}

/// Keys that name one tensor become one input: TensorFlow takes its value by any of them.
static Error importSignature(ModuleImporter &importer, const SignatureEntry &signature,
                             const Selection &selection) {
  GraphCut cut;
  std::vector<std::string> inputKeys, outputKeys;
  SmallVector<std::pair<unsigned, StringRef>> otherKeys; // each with its input
  DenseMap<std::pair<StringRef, unsigned>, unsigned> inputOfTensor;
  for (const Port &port : signature.value().inputs()) {
    std::string tensor = SKERRY_TRY(tensorOf(port));
    formats::Edge edge = formats::Edge::parse(port.value().name());
    auto [input, isNew] = inputOfTensor.try_emplace({edge.node, edge.index}, cut.feeds.size());
    if (isNew) {
      cut.feeds.push_back({tensor, SKERRY_TRY(importer.typeOf(tensor))});
      inputKeys.push_back(port.key());
    } else {
      otherKeys.emplace_back(input->second, port.key());
    }
    TensorType &type = cut.feeds[input->second].type;
    type = SKERRY_TRY(refineInputType(type, port, selection));
  }

  const auto &outputs = signature.value().outputs();
  for (const std::string &key : selection.outputs.empty() ? keysOf(outputs) : selection.outputs) {
    if (const Port *port = findKey(outputs, key)) {
      cut.fetches.push_back(SKERRY_TRY(tensorOf(*port)));
      outputKeys.push_back(key);
    }
  }
  FuncOp function = SKERRY_TRY(importer.importCut(signature.key(), cut));
  tf_saved_model::exportFunction(function, signature.key(), inputKeys, outputKeys);
  for (auto [input, key] : otherKeys)
    tf_saved_model::addOtherInputKey(function, input, key);
  return pinInputs(function, selection.inputs);
}

/// The init op fills tables, and may also assign variables after they were restored.
static Error importInitializer(ModuleImporter &importer, const formats::SavedModel &model) {
  StringRef initOp = model.initOp;
  const formats::NodeList &nodes = importer.graph.nodes();
  if (initOp.empty() ||
      llvm::all_of(SKERRY_TRY(orderNodes(nodes, initOp, [](formats::Edge) { return false; })),
                   [](const formats::Node *node) { return node->op == "NoOp"; }))
    return Error::success();
  StringRef name = formats::Edge::parse(initOp).node;
  GraphCut cut{.targets = {name.str()}};
  for (const proto::AssetFileDef &asset : model.assets) {
    const std::string &tensor = asset.tensor_info().name();
    cut.feeds.push_back({tensor, SKERRY_TRY(importer.typeOf(tensor))});
    if (toDType(cut.feeds.back().type) != DType::String)
      return fail("the asset {0} is not fed to a string\nExport the model again.",
                  quote(asset.filename()));
  }
  FuncOp function = SKERRY_TRY(importer.importCut(name, cut));
  // The paths stay relative, so that the IR does not depend on where the model is.
  for (const proto::AssetFileDef &asset : model.assets)
    pinInput(function, 0, Tensor::scalar<StringRef>("assets/" + asset.filename()));
  tf_saved_model::exportInitializer(function);
  return Error::success();
}

/// Adds the keys of the signatures that `selection` leaves out by default to `skipped`.
static Expected<SmallVector<const SignatureEntry *>>
selectSignatures(const formats::SavedModel &model, const Selection &selection,
                 std::vector<std::string> &skipped) {
  std::vector<std::string> keys = SKERRY_TRY(chooseSignatures(model.signatures, selection));
  DenseMap<StringRef, const SignatureEntry *> byKey;
  for (const SignatureEntry &signature : model.signatures)
    byKey.try_emplace(signature.key(), &signature);
  llvm::SetVector<const SignatureEntry *, SmallVector<const SignatureEntry *>> chosen;
  for (StringRef key : keys)
    chosen.insert(byKey.at(key));
  for (const SignatureEntry &signature : model.signatures)
    if (selection.signatures.empty() && !chosen.contains(&signature))
      skipped.push_back(signature.key());
  return chosen.takeVector();
}

Expected<ImportedModel> importSavedModel(MLIRContext &context, StringRef folder,
                                         const Selection &selection) {
  std::future<MLIRContext *> loaded = startLoadingDialects(context);
  formats::SavedModel model = SKERRY_TRY(formats::SavedModel::open(folder, selection.tags));
  formats::SavedState state =
      SKERRY_TRY(at(folder, formats::findSavedState(model.graph, model.restoreOp)));
  ModuleImporter importer(loaded.get(), model.graph);
  importer.namesVariablesByNode = model.hasTF2Layout;
  VariableImporter variables(importer, model, std::move(state));
  ImportedModel result;
  SmallVector<const SignatureEntry *> signatures =
      SKERRY_TRY(at(folder, selectSignatures(model, selection, result.skippedSignatures)));
  Keys keys(signatures);
  result.innerCut = keys.findInnerCut(selection);
  Selection byKeys = selection;
  if (!result.innerCut.outputs.empty())
    byKeys.outputs.clear(); // an inner tensor may serve any of them

  for (const SignatureEntry *signature : signatures)
    SKERRY_TRY(at(folder, importSignature(importer, *signature, byKeys)));
  SKERRY_TRY(at(folder, importInitializer(importer, model)));
  SKERRY_TRY(variables.restoreTables(importer));
  result.module = SKERRY_TRY(at(folder, importer.finish()));
  SKERRY_TRY(at(folder, keys.check(result.innerCut, *result.module)));
  result.checkpoint = SKERRY_TRY(variables.addGlobalTensors(*result.module));
  result.folder = model.folder;
  return result;
}

} // namespace skerry
