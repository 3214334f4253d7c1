#include "api/inspect.h"

#include "analysis/activation_memory.h"
#include "api/compile.h"
#include "api/loaded_model.h"
#include "api/model_file.h"
#include "api/outline_module.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/types.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/model_attributes.h"
#include "formats/tflite/model.h"
#include "support/text.h"

#include <set>

namespace skerry {

static StringRef nameFormat(StringRef path, const ImportedModel &model) {
  if (!model.folder.empty())
    return "saved_model";
  if (path.ends_with_insensitive(".mlir"))
    return "mlir";
  return tfl::isFromTflite(*model.module) ? "tflite" : "graphdef";
}

static StringRef findQuantization(ModuleOp module) {
  std::set<std::pair<bool, DType>> seen; // whether a tensor is a constant, and its type
  module.walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (std::optional<DType> dtype = toDType(result.getType()))
        seen.insert({op->getNumOperands() == 0, *dtype});
  });
  auto has = [&](bool isConstant, DType dtype) { return seen.contains({isConstant, dtype}); };
  return has(false, DType::QI16)                            ? "int16x8"
         : has(false, DType::QI8)                           ? "int8"
         : has(false, DType::QU8)                           ? "uint8"
         : has(true, DType::QI8) || has(true, DType::QU8)   ? "dynamic"
         : has(true, DType::F16) && !has(false, DType::F16) ? "fp16"
                                                            : "none";
}

static StringRef findOldestRuntime(ModuleOp module) {
  auto metadata = module->getAttrOfType<DictionaryAttr>(tfl::kMetadata);
  auto stated = metadata ? metadata.getAs<StringAttr>(formats::lite::kRuntimeKey) : nullptr;
  StringRef oldest = stated ? stated.strref().split('\0').first : "";
  module.walk([&](TableOp op) {
    if (const tfl::Builtin *builtin = tfl::Builtin::of(op))
      oldest = std::max(oldest, builtin->versionFor(op).runtime, naturalLess);
  });
  return oldest;
}

static bool hasOpenSizes(ModuleOp module) {
  auto stopAtOpenSize = [](Operation *op) {
    return WalkResult(failure(llvm::any_of(op->getOperandTypes(), [](Type type) {
      return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
    })));
  };
  return module.walk(stopAtOpenSize).wasInterrupted();
}

static LiteFacts findLiteFacts(ModuleOp module) {
  LiteFacts facts{outlineModule(module, /*isLite=*/true), findQuantization(module).str(),
                  findOldestRuntime(module).str()};
  for (auto function : module.getOps<FuncOp>())
    for (Block &block : function.getBody())
      facts.peakActivationBytes = std::max(facts.peakActivationBytes, findPeakActivations(block));
  facts.hasOpenSizes = hasOpenSizes(module);
  return facts;
}

static void addMetadata(ModuleOp module, Inspection &inspection) {
  if (auto entries = module->getAttrOfType<DictionaryAttr>(tfl::kMetadata))
    for (NamedAttribute entry : entries)
      if (auto bytes = dyn_cast<StringAttr>(entry.getValue()))
        inspection.metadata.emplace_back(entry.getName().str(), bytes.size());
  if (auto files = module->getAttrOfType<ArrayAttr>(tfl::kAssociatedFiles))
    for (Attribute file : files)
      if (auto pair = dyn_cast<ArrayAttr>(file);
          pair && pair.size() == 2 && llvm::all_of(pair, llvm::IsaPred<StringAttr>))
        inspection.associatedFiles.emplace_back(cast<StringAttr>(pair[0]).str(),
                                                cast<StringAttr>(pair[1]).size());
}

Expected<Inspection> inspect(StringRef path, const Selection &selection) {
  std::unique_ptr<MLIRContext> context = createContext();
  ImportedModel model = SKERRY_TRY(importModel(*context, path, selection));
  Inspection inspection{path.str(), nameFormat(path, model).str()};
  addMetadata(*model.module, inspection);
  if (!tfl::isFromTflite(*model.module))
    inspection.source = outlineModule(*model.module, /*isLite=*/false);

  inspection.signatures = describeSignatures(*model.module);
  Error error = prepare(model, /*isForLite=*/true);
  if (!error) {
    inspection.signatures = describeSignatures(*model.module); // now with the outputs' shapes
    error = lowerToLite(model, {}, /*staysFloat=*/true);
  }
  if (error)
    inspection.refusal = takeMessage(std::move(error), inspection.unsupportedOps);
  else
    inspection.lite = findLiteFacts(*model.module);

  if (selection.signatures.empty() && !model.skippedSignatures.empty()) {
    // Those that convert leaves out need not be readable.
    if (auto others = llvm::expectedToOptional(
            importModel(*context, path, {selection.tags, model.skippedSignatures})))
      llvm::append_range(inspection.signatures, describeSignatures(*others->module));
  }
  return inspection;
}

} // namespace skerry
