#include "api/loaded_model.h"

#include "api/model_file.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_executor/ops.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/compatibility.h"
#include "dialects/tfl/model_attributes.h"
#include "passes/lower/lowering.h"
#include "passes/rewrite/fold.h"
#include "pipelines/pipelines.h"
#include "support/spelling.h"
#include "support/text.h"

namespace skerry {

using namespace tf_saved_model;

static Port describePort(Value value, StringRef key, ArrayRef<StringRef> names, unsigned index,
                         StringRef stem) {
  std::string name = key.empty() ? formatted("{0}{1}", stem, index) : key.str();
  if (index < names.size())
    name = names[index];
  name = tfl::findTensorName(value).value_or(name).str(); // which may be empty, or have commas
  return {key.empty() ? name : key.str(), name,
          toDType(value.getType()) ? storedTypeOf(value) : DType::Variant, findShape(value)};
}

std::vector<FuncOp> findSignatures(ModuleOp module) {
  std::vector<FuncOp> functions;
  for (auto function : module.getOps<FuncOp>())
    if (function.isPublic() && !function.isExternal() && !isInitializer(function))
      functions.push_back(function);
  return functions;
}

Signature describeSignature(FuncOp function) {
  Signature signature{
      (isExported(function) ? getExportedNames(function).front() : function.getName()).str()};
  TensorNames names = TensorNames::of(function);
  for (BlockArgument argument : getFedArguments(function)) {
    unsigned index = argument.getArgNumber();
    signature.inputs.push_back(
        describePort(argument, getInputKey(function, index), names.inputs, index, "arg"));
  }
  for (OpOperand &result : function.back().getTerminator()->getOpOperands()) {
    unsigned index = result.getOperandNumber();
    signature.outputs.push_back(
        describePort(result.get(), getOutputKey(function, index), names.outputs, index, "output"));
  }
  return signature;
}

std::vector<Signature> describeSignatures(ModuleOp module) {
  std::vector<Signature> signatures;
  llvm::append_range(signatures, llvm::map_range(findSignatures(module), describeSignature));
  return signatures;
}

/// Whether `module` has any of what the interpreter leaves to the first stage of `convert`.
static bool needsPreparing(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        bool isFound = isa<tf_executor::SwitchOp, tf_executor::SwitchNOp, tf_executor::MergeOp,
                           tf_executor::EnterOp, tf::TensorArrayV3Op, tf::StackV2Op,
                           tf::InitializeTableFromTextFileV2Op>(op) ||
                       llvm::any_of(op->getResultTypes(), isRefType);
        return isFound ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

Error LoadedModel::prepare() {
  // IR runs as it is written, so that the effect of a pass can be checked.
  if (isTflite || (StringRef(path).ends_with_insensitive(".mlir") && !needsPreparing(getModule())))
    return Error::success();
  if (imported.checkpoint)
    SKERRY_TRY(imported.checkpoint->verify());
  PassManager passes(&context);
  passes.enableVerifier(false);
  addPreparePasses(passes, imported.folder);
  return at(path, captureDiagnostics(&context, [&] { return passes.run(getModule()); }));
}

static Error lowerExpansion(FuncOp function) {
  return captureDiagnostics(function.getContext(), [&] {
    return failure(failed(foldFunction(function)) ||
                   failed(lower::getFamilies().decompose.applyTo(function)) ||
                   failed(lower::getLowerings().applyTo(function)));
  });
}

Expected<std::unique_ptr<LoadedModel>> LoadedModel::load(StringRef path,
                                                         const Selection &selection) {
  DialectRegistry registry;
  registerDialects(registry);
  auto model = std::make_unique<LoadedModel>(registry);
  model->path = path;
  model->isTflite = path.ends_with_insensitive(".tflite");
  model->context.printOpOnDiagnostic(false);
  model->context.loadAllAvailableDialects();
  model->imported = SKERRY_TRY(importModel(model->context, path, selection));
  SKERRY_TRY(model->prepare());

  model->functions = findSignatures(model->getModule());
  model->signatures = describeSignatures(model->getModule());
  if (model->functions.empty())
    return fail("{0}: it has no function to start from\nMake one public.", path);

  LoadedModel *self = model.get();
  model->interpreter = std::make_unique<Interpreter>(
      model->getModule(),
      InterpreterHooks{.observe =
                           [self](Value value, const Tensor &tensor) {
                             if (self->observe)
                               self->observe(value, tensor);
                           },
                       .isCancelled = [self] { return self->isCancelled && self->isCancelled(); },
                       .lower = lowerExpansion});
  return model;
}

Expected<size_t> LoadedModel::findSignature(StringRef key) const {
  auto keys = llvm::map_to_vector(signatures, std::mem_fn(&Signature::key));
  // A .tflite starts from its first subgraph, whatever that is called.
  if (key.empty() && (isTflite || keys.size() == 1))
    return 0;
  for (auto [index, function] : llvm::enumerate(functions))
    if (key.empty() ? keys[index] == "serving_default" || keys[index] == "main"
                    : keys[index] == key || llvm::is_contained(getExportedNames(function), key))
      return index;
  return fail("{0}: {1}\nChoose one of {2} with --signature.", path,
              key.empty() ? "it has several signatures"
                          : "it has no signature " + quote(key) + suggest(key, keys),
              quoteAll(keys));
}

Expected<Tensors> LoadedModel::run(size_t signature, ArrayRef<Tensor> inputs) {
  return at(path, interpreter->run(functions[signature], inputs));
}

} // namespace skerry
