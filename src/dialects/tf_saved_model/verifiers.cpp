// The rules for what a model exports: its signatures, their bound inputs, and its initializers.
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/types.h"
#include "dialects/tfl/model_attributes.h"

#include "llvm/ADT/StringSet.h"

namespace skerry::tf_saved_model {

LogicalResult GlobalTensorOp::verify() {
  auto type = dyn_cast<TensorType>(getType());
  if (!type || (getValueAttr() && failed(verifyCompatibleShape(type, getValueAttr().getType()))))
    return emitOpError("needs a tensor type that fits its value");
  if (!getIsMutable() && !type.hasStaticShape())
    return emitOpError("is immutable, so it needs a static shape");
  return success();
}

LogicalResult SessionInitializerOp::verify() {
  for (auto name : getInitializers().getAsRange<SymbolRefAttr>()) {
    auto function = SymbolTable::lookupNearestSymbolFrom<FuncOp>(*this, name);
    if (!function || !function.getFunctionTypeAttr() || function.getNumResults() != 0 ||
        getExportedNames(function).size() != 1)
      return emitOpError("needs ")
             << name << " to be a function with one exported name and no results";
  }
  return success();
}

static LogicalResult verifyBoundInput(FuncOp function, BlockArgument argument, Operation *bound) {
  if (!bound)
    return function.emitError("a bound input must name a global tensor or an asset");
  Type expected;
  if (auto global = dyn_cast<GlobalTensorOp>(bound))
    expected = makeResourceType(cast<TensorType>(global.getType()));
  else if (isa<AssetOp>(bound))
    expected = RankedTensorType::get({}, toElementType(function.getContext(), DType::String));
  else
    return bound->emitError("is bound to an input, but is not a global tensor or an asset");
  if (argument.getType() != expected)
    return function.emitError("a bound input has the type ")
           << argument.getType() << ", not " << expected;
  return success();
}

static LogicalResult verifySignature(FuncOp function, const SymbolTable &symbols, bool isFinished) {
  llvm::DenseSet<Operation *> bound;
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    if (function.getArgAttr(index, kBoundInput)) {
      Operation *target = lookupBoundInput(function, index, symbols);
      if (failed(verifyBoundInput(function, argument, target)))
        return failure();
      if (!bound.insert(target).second && isFinished)
        return function.emitError("two arguments are bound to the same thing");
    } else if (function.getArgAttr(index, kIndexPath)) {
      if (!bound.empty())
        return function.emitError("bound inputs must come after all other arguments");
    } else if (isFinished || !function.getArgAttr(index, "tf.resource_name")) {
      return function.emitError(
          "each argument of an exported function needs an index path or a bound input");
    }
  }
  for (unsigned index : llvm::seq(function.getNumResults()))
    if (!function.getResultAttr(index, kIndexPath))
      return function.emitError("each result of an exported function needs an index path");
  return success();
}

/// Passes change a signature, as when they freeze its variables, without looking for callers.
static LogicalResult verifyNoCallsOfSignatures(ModuleOp module, const SymbolTable &symbols) {
  std::optional<SymbolTable::UseRange> uses = SymbolTable::getSymbolUses(&module.getBodyRegion());
  if (!uses)
    return module.emitError("has an unknown op that may hide the uses of a signature");
  for (const SymbolTable::SymbolUse &use : *uses) {
    auto function = symbols.lookup<FuncOp>(use.getSymbolRef().getRootReference());
    if (!function || !isExported(function) || isa<SessionInitializerOp>(use.getUser()))
      continue;
    InFlightDiagnostic error = use.getUser()->emitError("refers to an exported function");
    error.attachNote(function.getLoc()) << "this is the function";
    return error;
  }
  return success();
}

static LogicalResult verifyOneRestorer(ModuleOp module) {
  bool hasRestorer = false;
  for (auto function : module.getOps<FuncOp>()) {
    auto type = function->getAttrOfType<StringAttr>(kInitializerType);
    if (type && type == "restore_op" && std::exchange(hasRestorer, true))
      return function.emitError("a module has at most one function that restores it");
  }
  return success();
}

static LogicalResult verifyModule(ModuleOp module) {
  // MLIR verifies a module's attributes before its ops, whose accessors this relies on.
  for (Operation &op : *module.getBody())
    if (isa<FuncOp, GlobalTensorOp>(op) && failed(op.getName().verifyInvariants(&op)))
      return failure();

  llvm::StringSet<> names;
  for (Operation &op : *module.getBody())
    for (StringRef name : getExportedNames(&op))
      if (!names.insert(name).second)
        return op.emitError("the exported name '") << name << "' is taken";
  if (llvm::hasNItemsOrMore(module.getOps<SessionInitializerOp>(), 2))
    return (*std::next(module.getOps<SessionInitializerOp>().begin()))
        .emitError("a module has at most one session initializer");

  SymbolTable symbols(module);
  for (auto function : module.getOps<FuncOp>()) {
    if (isExported(function) != function.isPublic())
      return function.emitError("a function must be public exactly if it is exported");
    if (isExported(function) &&
        failed(verifySignature(function, symbols, !module->hasAttr(kUnderConstruction))))
      return failure();
  }
  // In a .tflite, a signature's subgraph may also be the body of a loop or of a branch.
  if (!tfl::isFromTflite(module) && failed(verifyNoCallsOfSignatures(module, symbols)))
    return failure();
  return verifyOneRestorer(module);
}

LogicalResult TfSavedModelDialect::verifyOperationAttribute(Operation *op, NamedAttribute attr) {
  if (attr.getName() == kSemantics || attr.getName() == kUnderConstruction) {
    if (!isa<ModuleOp>(op))
      return op->emitError() << attr.getName() << " belongs on a module";
    return attr.getName() == kSemantics ? verifyModule(cast<ModuleOp>(op)) : success();
  }
  if (attr.getName() == kExportedNames) {
    auto names = dyn_cast<ArrayAttr>(attr.getValue());
    if (!names || !llvm::all_of(names, llvm::IsaPred<StringAttr>))
      return op->emitError("exported names are a list of strings");
    if (!isa<FuncOp, GlobalTensorOp>(op) || !op->getParentOp() ||
        !op->getParentOp()->hasAttr(kSemantics))
      return op->emitError("only functions and global tensors of a module with ")
             << kSemantics << " are exported";
    return success();
  }
  if (attr.getName() == kInitializerType) {
    auto type = dyn_cast<StringAttr>(attr.getValue());
    if (!isa<FuncOp>(op) || !type || (type != "restore_op" && type != "init_op"))
      return op->emitError(
          "an initializer is a function of the type \"restore_op\" or \"init_op\"");
    return success();
  }
  return op->emitError("unknown attribute ") << attr.getName();
}

/// Whether `function` belongs to a saved model, which does not export it.
static bool isInternal(Operation *function) {
  Operation *module = function->getParentOp();
  return !isExported(function) && module && module->hasAttr(kSemantics);
}

LogicalResult TfSavedModelDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                                               NamedAttribute attr) {
  if (attr.getName() != kIndexPath)
    return op->emitError("unknown attribute ") << attr.getName();
  if (isInternal(op))
    return op->emitError("only an exported function's results can have ") << attr.getName();
  auto isStep = [](Attribute step) {
    return isa<StringAttr>(step) ||
           (isa<IntegerAttr>(step) && cast<IntegerAttr>(step).getType().isInteger(64));
  };
  if (auto path = dyn_cast<ArrayAttr>(attr.getValue()); !path || !llvm::all_of(path, isStep))
    return op->emitError("an index path is a list of strings and 64-bit integers");
  return success();
}

LogicalResult TfSavedModelDialect::verifyRegionArgAttribute(Operation *op, unsigned region,
                                                            unsigned index, NamedAttribute attr) {
  if (isInternal(op))
    return op->emitError("only an exported function's arguments can have ") << attr.getName();
  if (attr.getName() == kBoundInput)
    return success(); // the module's verifier has the symbol table to check it
  if (attr.getName() == kAssumedShape)
    return success();
  if (attr.getName() == kOtherKeys) {
    auto keys = dyn_cast<ArrayAttr>(attr.getValue());
    if (!keys || !llvm::all_of(keys, llvm::IsaPred<StringAttr>))
      return op->emitError("an input's other keys are a list of strings");
    return success();
  }
  return verifyRegionResultAttribute(op, region, index, attr);
}

} // namespace skerry::tf_saved_model
