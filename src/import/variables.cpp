#include "import/variables.h"

#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "formats/wire.h"
#include "support/text.h"

#include "llvm/Support/FileSystem.h"

namespace skerry {

Expected<VariableImporter> VariableImporter::create(ModuleImporter &importer,
                                                    const formats::SavedModel &model) {
  VariableImporter variables;
  variables.checkpointPrefix = model.checkpointPrefix();
  for (const formats::SavedVariable &saved :
       SKERRY_TRY(formats::findSavedVariables(model.graph, model.restoreOp))) {
    StringRef container = formats::WireReader().field(saved.variable->attr("container"),
                                                      proto::AttrValue::kSFieldNumber);
    std::string symbol = tf::getVariableSymbol(container, importer.sharedNameOf(*saved.variable));
    importer.reserve(symbol);
    variables.saved.try_emplace(symbol, saved);
  }
  return variables;
}

Expected<std::optional<formats::Checkpoint>> VariableImporter::addGlobalTensors(ModuleOp module) {
  SmallVector<Operation *> variables;
  module.walk([&](Operation *op) {
    if (tf::isVariable(op))
      variables.push_back(op);
  });

  std::optional<formats::Checkpoint> checkpoint;
  OpBuilder builder = OpBuilder::atBlockBegin(module.getBody());
  for (Operation *variable : variables) {
    std::string symbol = tf::getVariableSymbol(variable);
    auto entry = saved.find(symbol);
    if (entry == saved.end())
      continue;
    if (!checkpoint && !llvm::sys::fs::exists(checkpointPrefix + ".index"))
      return fail("{0}.index: it is missing, and the model needs its variables\n"
                  "Copy the whole SavedModel, with its 'variables' folder.",
                  checkpointPrefix);
    if (!checkpoint)
      checkpoint = SKERRY_TRY(formats::Checkpoint::open(checkpointPrefix));

    ElementsAttr value = toAttribute(
        module.getContext(), SKERRY_TRY(checkpoint->read(entry->second.key, entry->second.slice)));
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
  return checkpoint;
}

} // namespace skerry
