#include "frontends/tensorflow/variables.h"

#include "dialects/node_names.h"
#include "dialects/tf/ops.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "formats/wire.h"
#include "support/text.h"

#include "llvm/Support/FileSystem.h"

namespace skerry {

VariableImporter::VariableImporter(ModuleImporter &importer, const formats::SavedModel &model,
                                   formats::SavedState state) {
  checkpointPrefix = model.checkpointPrefix();
  folder = model.folder;
  hasTF2Layout = model.hasTF2Layout;
  resources = std::move(state.resources);
  for (const formats::SavedVariable &each : state.variables) {
    StringRef container = formats::WireReader().field(each.variable->attr("container"),
                                                      proto::AttrValue::kSFieldNumber);
    std::string symbol = tf::getVariableSymbol(container, importer.sharedNameOf(*each.variable));
    importer.reserve(symbol);
    saved.try_emplace(symbol, each);
  }
}

Expected<Tensor> VariableImporter::read(StringRef key, StringRef slice) {
  if (!checkpoint && !llvm::sys::fs::exists(checkpointPrefix + ".index"))
    return fail("{0}.index: it is missing, and the model needs its variables\n"
                "Copy the whole SavedModel, with its 'variables' folder.",
                checkpointPrefix);
  if (!checkpoint)
    checkpoint = SKERRY_TRY(formats::Checkpoint::open(checkpointPrefix));
  return checkpoint->read(key, slice);
}

/// Makes `function` run when the model is loaded, before the init op if there is one.
static void runFirst(FuncOp function) {
  for (auto initializer : function->getBlock()->getOps<FuncOp>()) {
    if (tf_saved_model::isInitializer(initializer)) {
      function.setPrivate();
      OpBuilder builder = OpBuilder::atBlockBegin(&initializer.front());
      func::CallOp::create(builder, function.getLoc(), function);
      return;
    }
  }
  tf_saved_model::exportInitializer(function);
}

Error VariableImporter::restoreTables(ModuleImporter &importer) {
  struct Table {
    StringRef node;
    Tensor keys, values;
  };
  std::vector<Table> tables;
  GraphCut handles;
  for (const auto &[handle, op, keys] : resources) {
    const formats::Node &node = *importer.graph.nodes().find(handle.node);
    if (!importer.hasImported(node))
      continue;
    std::optional<Table> table;
    if (op == "LookupTableImportV2" && keys.size() == 2)
      table = {node.name, SKERRY_TRY(read(keys[0])), SKERRY_TRY(read(keys[1]))};
    // A dense table saves a matrix of buckets, which TensorFlow does not take from a constant.
    if (!table || table->keys.rank() != 1)
      unrestored.insert(node.name);
    else if (table->keys.count() > 0) {
      tables.push_back(*table);
      handles.fetches.push_back(formatted("{0}:{1}", node.name, handle.index));
    }
  }
  if (tables.empty())
    return Error::success();

  // As imported, the function returns the handles. It is changed to fill their tables instead.
  FuncOp function = SKERRY_TRY(at(folder, importer.importCut("restore_tables", handles)));
  Operation *end = function.front().getTerminator();
  OpBuilder builder(end);
  for (auto [handle, table] : llvm::zip(end->getOperands(), tables)) {
    if (dtypeOf(handle) != DType::Resource)
      return fail("{0}: node {1} is restored as a table, but is none\nExport the model again.",
                  folder, quote(table.node));
    Location location = makeNodeLocation(importer.context, "LookupTableImportV2", table.node, "");
    auto constant = [&](const Tensor &tensor) {
      return tf::createConstant(builder, location, toAttribute(importer.context, tensor));
    };
    tf::create<tf::LookupTableImportV2Op>(builder, location, {},
                                          {handle, constant(table.keys), constant(table.values)});
  }
  end->setOperands({});
  function.setType(builder.getFunctionType({}, {}));
  function->removeAttr(tf_saved_model::kEntryFunction);
  runFirst(function);
  return Error::success();
}

static void markNotRestored(Operation *op, const std::string &message) {
  op->setDiscardableAttr(tf_saved_model::kNotRestored, StringAttr::get(op->getContext(), message));
}

/// Keras 3 tracks a copy of each weight. `tf.saved_model.save` has the restore op fill the copies,
/// while the signatures read the originals.
void VariableImporter::markUnsavedVariables(ArrayRef<Operation *> variables) const {
  llvm::StringSet<> initialized;
  for (Operation *variable : variables)
    if (tf_saved_model::isInitializer(variable->getParentOfType<FuncOp>()))
      initialized.insert(tf::getVariableSymbol(variable));
  for (Operation *variable : variables) {
    std::string symbol = tf::getVariableSymbol(variable);
    if (variable->getParentOfType<FuncOp>().isPublic() && !saved.contains(symbol) &&
        !initialized.contains(symbol))
      markNotRestored(
          variable, "the variable is not restored from the checkpoint, as happens when "
                    "tf.saved_model.save writes a Keras 3 model\n"
                    "Save the model with model.export(path), or with keras.export.ExportArchive.");
  }
}

Expected<std::optional<formats::Checkpoint>> VariableImporter::addGlobalTensors(ModuleOp module) {
  SmallVector<Operation *> variables;
  module.walk([&](Operation *op) {
    if (tf::isVariable(op))
      variables.push_back(op);
    if (!unrestored.empty() && isa<TableOp>(op) &&
        unrestored.contains(getQualifiedNodeName(op->getLoc())))
      markNotRestored(op, formatted("skerry cannot restore the saved state of this {0}\n"
                                    "Choose a signature that does not need it.",
                                    printable(getNodeOpType(op->getLoc()))));
  });
  if (hasTF2Layout)
    markUnsavedVariables(variables);

  OpBuilder builder = OpBuilder::atBlockBegin(module.getBody());
  for (Operation *variable : variables) {
    std::string symbol = tf::getVariableSymbol(variable);
    auto entry = saved.find(symbol);
    if (entry == saved.end())
      continue;
    ElementsAttr value =
        toAttribute(module.getContext(), SKERRY_TRY(read(entry->second.key, entry->second.slice)));
    TensorType type = tf::getVariableType(variable);
    if (toDType(type) != toDType(value.getType()) ||
        failed(verifyCompatibleShape(type, value.getType())))
      return fail("{0}.index: the variable {1} is {2} there, but {3} in the graph\n"
                  "The variables may belong to another model. Copy or export the model again.",
                  checkpointPrefix, quote(symbol), describeType(value.getType()),
                  describeType(type));
    tf_saved_model::GlobalTensorOp::create(builder, variable->getLoc(), symbol, value, type,
                                           /*is_mutable=*/true);
    saved.erase(entry);
  }
  return std::move(checkpoint);
}

} // namespace skerry
