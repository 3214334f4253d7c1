#include "frontends/stablehlo/program.h"

#include "dialects/diagnostics.h"
#include "dialects/stablehlo/ops.h"
#include "dialects/tf/ops.h"
#include "support/text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"

namespace skerry::stablehlo {

static void replace(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

static Operation *createInstead(Operation *op, StringRef name,
                                ArrayRef<NamedAttribute> attrs = {}) {
  return OpBuilder(op).create(
      OperationState(op->getLoc(), name, op->getOperands(), op->getResultTypes(), attrs));
}

/// Replaces `op` by a `chlo` op, if `name` is that of one that converts better than its formula.
static bool replaceByChlo(Operation *op, StringRef name, Attribute attrs) {
  StringRef function = name == "mhlo.topk" ? "top_k" : name.split('.').second;
  if ((!name.starts_with("chlo.") && !name.starts_with("mhlo.")) ||
      !llvm::is_contained({"erf", "tan", "top_k"}, function))
    return false;
  NamedAttrList kept;
  if (auto given = dyn_cast_if_present<DictionaryAttr>(attrs); given && given.contains("k")) {
    if (given.get("largest") == BoolAttr::get(op->getContext(), false))
      return false;
    kept.set("k", given.get("k"));
  }
  replace(op, createInstead(op, ("chlo." + function).str(), kept)->getResults());
  return true;
}

/// The body of this custom call is a function.
static void replaceWindowCall(CustomCallOp op, FuncOp body) {
  OperationState state(op.getLoc(), DynamicReduceWindowOp::getOperationName(), op->getOperands(),
                       op->getResultTypes());
  Block &block = state.addRegion()->emplaceBlock();
  block.addArguments(body.getArgumentTypes(), SmallVector(body.getNumArguments(), op.getLoc()));
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&block);
  auto call = func::CallOp::create(builder, op.getLoc(), body, block.getArguments());
  tf::create<ReturnOp>(builder, op.getLoc(), {}, call.getResults());
  replace(op, OpBuilder(op).create(state)->getResults());
}

static bool handsOperandsOn(Operation *op) {
  return op->getNumOperands() == 1 && op->getOperandTypes() == op->getResultTypes();
}

/// litert-torch has `arith` constants, and keeps the data of large ones at the end of the text.
static void replaceConstant(Operation *op) {
  Attribute value = op->getAttr("value");
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    ShapedType type = resource.getType();
    StringRef bytes(resource.getData().begin(), resource.getData().size());
    if (std::optional<DType> dtype = toDType(type);
        dtype && !bytes.empty() && type.getNumElements() * sizeOf(*dtype) == bytes.size())
      value = toAttribute(op->getContext(), Tensor(*dtype, type.getShape(), viewStorage(bytes)));
  }
  replace(op, createInstead(op, ConstantOp::getOperationName(), {{"value", value}})->getResults());
}

static void normalize(Operation *op, const SymbolTable &symbols) {
  if (isa<arith::ConstantOp>(op) ||
      (isa<ConstantOp>(op) && isa<DenseResourceElementsAttr>(op->getAttr("value")))) {
    replaceConstant(op);
  } else if (auto composite = dyn_cast<CompositeOp>(op)) {
    if (!replaceByChlo(op, composite.getName(), composite.getCompositeAttributes()))
      replace(op, createInstead(op, func::CallOp::getOperationName(),
                                {{"callee", composite.getDecomposition()}})
                      ->getResults());
  } else if (auto call = dyn_cast<CustomCallOp>(op)) {
    StringRef target = call.getCallTargetName();
    ArrayAttr callees = call.getCalledComputations();
    auto body = callees.size() == 1
                    ? symbols.lookup<FuncOp>(cast<SymbolRefAttr>(callees[0]).getRootReference())
                    : nullptr;
    if (target == "Sharding" && handsOperandsOn(op))
      replace(op, op->getOperands());
    else if (target == DynamicReduceWindowOp::getOperationName() && body)
      replaceWindowCall(call, body);
    else
      replaceByChlo(op, target, op->getAttr("mhlo.attributes"));
  } else if (op->getName().getStringRef() == "sdy.mesh" && op->use_empty()) {
    op->erase();
  } else if (op->getName().getStringRef() == "sdy.sharding_constraint" && handsOperandsOn(op)) {
    replace(op, op->getOperands());
  }
}

/// A program for several platforms takes the position of one as its first argument.
static Error choosePlatform(FuncOp main, ArrayRef<std::string> platforms) {
  bool isMarked =
      main.getNumArguments() > 0 && main.getArgAttr(0, "jax.global_constant") ==
                                        StringAttr::get(main.getContext(), "_platform_index");
  if (platforms.empty() && isMarked)
    return fail("it was exported for several platforms, and does not say which\nExport it with "
                "platforms=[\"cpu\"], or give the file of serialize().");
  if (platforms.size() < 2)
    return Error::success();
  auto type =
      main.getNumArguments() ? dyn_cast<RankedTensorType>(main.getArgumentTypes()[0]) : nullptr;
  if (!type || type.getRank() > 0 || !type.getElementType().isSignlessInteger())
    return fail("its main function takes no platform\nExport the model again.");
  const std::string *cpu =
      llvm::find_if(platforms, [](StringRef name) { return name.equals_insensitive("cpu"); });
  auto builder = OpBuilder::atBlockBegin(&main.front());
  Attribute index = builder.getIntegerAttr(type.getElementType(),
                                           cpu == platforms.end() ? 0 : cpu - platforms.begin());
  main.getArgument(0).replaceAllUsesWith(
      tf::createConstant(builder, main.getLoc(), DenseElementsAttr::get(type, index)));
  (void)main.eraseArgument(0); // cannot fail on a `func.func`
  return Error::success();
}

Expected<FuncOp> normalizeProgram(ModuleOp module, ArrayRef<std::string> platforms) {
  SymbolTable symbols(module);
  auto functions = llvm::to_vector(module.getOps<FuncOp>());
  auto main = symbols.lookup<FuncOp>("main");
  if (auto visible = llvm::filter_to_vector(functions, std::mem_fn(&FuncOp::isPublic));
      !main && visible.size() == 1)
    main = visible.front();
  if (!main || main.isExternal())
    return fail("it has no function 'main'\nGive that name to the one to convert.");
  module.walk([&](Operation *op) { normalize(op, symbols); });
  SKERRY_TRY(choosePlatform(main, platforms));
  for (FuncOp function : functions)
    if (function != main) {
      function.setPrivate();
      function.removeArgAttrsAttr();
      function.removeResAttrsAttr();
    }
  main.setPublic();
  module->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  if (Error error = captureDiagnostics(module.getContext(), [&] { return verify(module); }))
    return fail("{0}\nExport the model again.", toString(std::move(error)));
  return main;
}

} // namespace skerry::stablehlo
