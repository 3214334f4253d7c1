#include "compat/collections/decomposer.h"

#include "backends/xla/resources/forwarding.h"
#include "compat/collections/list_families.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/ops.h"
#include "prepare/variables/signatures.h"

namespace skerry::compat {

using namespace tf;

/// Whether `op` passes values on, and can take more of them at its end.
static bool isCarrier(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return isa<func::ReturnOp>(op) || isCarrier(op->getParentOp());
  return isPlainCall(op) || isControlFlow(op) ||
         isa<IfOp, CaseOp, WhileOp, tf_device::LaunchOp, tf_device::ClusterOp>(op);
}

FailureOr<RankedTensorType> Decomposer::findBufferType(Operation *source,
                                                       std::optional<int64_t> length,
                                                       ArrayRef<Type> elements) {
  if (failed(verifyCompatibleShapes(
          llvm::filter_to_vector(elements, llvm::IsaPred<RankedTensorType>))))
    return source->emitError("the elements differ in their shapes\nPad them to one shape.");
  TensorType element;
  for (Type type : elements)
    element = cast<TensorType>(element ? refineType(element, type) : type);
  if (!length || *length < 0)
    return source->emitError("the number of elements has no constant limit\n"
                             "Give the collection, or the loop that fills it, a maximum size.");
  if (!element || !element.hasStaticShape())
    return source->emitError("the shape of the elements is not static\n"
                             "Declare it, or run -tf-shape-inference first.");
  Shape shape = {*length};
  llvm::append_range(shape, element.getShape());
  return RankedTensorType::get(shape, element.getElementType());
}

LogicalResult Decomposer::assign(ArrayRef<Value> family, const Layout &layout) {
  const Layout &stored = allLayouts.emplace_back(layout);
  for (Value value : family)
    if (*planned.try_emplace(value, &stored).first->second != stored)
      return emitError(value.getLoc(),
                       "collections of different sizes or kinds meet here\n"
                       "Run -tf-guarantee-all-funcs-one-use first, or give them one size.");
  return success();
}

Value Decomposer::define(Value replacement, Value model, ValueRange itsCompanions) {
  const Layout *layout = layouts.at(model);
  layouts[replacement] = layout;
  companions[replacement] = SmallVector<Value, 1>(itsCompanions);
  return replacement;
}

SmallVector<Operation *> Decomposer::findSources(ModuleOp module) const {
  SmallVector<Operation *> sources;
  module.walk([&](Operation *op) {
    if (isSource(op))
      sources.push_back(op);
  });
  return sources;
}

/// Copies the public callees that collections reach, until there are no more.
LogicalResult Decomposer::prepare(ModuleOp module, StringRef suffix) {
  SymbolTableCollection symbols;
  DenseMap<Operation *, FuncOp> copies;
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    HandleFlow flow(module);
    llvm::SetVector<Operation *> calls;
    for (Operation *source : findSources(module)) {
      for (Value value : findListFamily(source->getResult(0), flow)) {
        if (Operation *op = value.getDefiningOp(); op && isControlFlow(op) && isResource(value))
          return op->emitError("the op passes a handle on, instead of using it in its regions\nRun "
                               "-canonicalize first.");
        calls.insert_range(llvm::make_filter_range(value.getUsers(), isPlainCall));
      }
    }
    for (Operation *call : calls) {
      for (CallSite site : findCallSites(call, symbols)) {
        if (!site.function.isPublic())
          continue;
        FuncOp &copy = copies[site.function];
        if (!copy)
          copy = prepare::copyFunction(site.function, suffix, symbols.getSymbolTable(module));
        prepare::redirect(call, site.function, copy);
        hasChanged = true;
      }
    }
  }
  return success();
}

LogicalResult Decomposer::checkFamilies(const HandleFlow &flow) const {
  for (Value value : planned.keys()) {
    for (OpOperand *source : flow.sourcesOf(value))
      if (!planned.contains(source->get()))
        return source->getOwner()->emitError(
            "a collection of unknown origin takes the place of a known one");
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      bool isPassedOn = !flow.targetsOf(use).empty();
      if (isResource(value) && isa<OpResult>(value) && !flow.sourcesOf(value).empty())
        return user->emitError(
            "its handle may be one of several\nPass on the same one on every path.");
      if (!copiesHandles(user) && !isa<func::ReturnOp>(user) && isPassedOn != isCarrier(user))
        return user->emitError("a collection cannot be followed through this op");
    }
  }
  return success();
}

/// Gives the collections among `values` their new types. Returns those of their companions.
static SmallVector<Type> retype(ValueRange values, const DenseMap<Value, const Layout *> &layouts) {
  SmallVector<Type> types;
  for (Value value : values) {
    if (const Layout *layout = layouts.lookup(value)) {
      value.setType(layout->type);
      llvm::append_range(types, layout->companions);
    }
  }
  return types;
}

/// The companions of the collections among `values` are at the end of `values`, in order.
void Decomposer::bindCompanions(ValueRange values, size_t companionCount) {
  ValueRange rest = values.take_back(companionCount);
  for (Value value : values.drop_back(companionCount)) {
    if (const Layout *layout = layouts.lookup(value)) {
      companions[value] = SmallVector<Value, 1>(rest.take_front(layout->companions.size()));
      rest = rest.drop_front(layout->companions.size());
    }
  }
}

LogicalResult Decomposer::passOn(Operation *op) {
  SmallVector<Value> more;
  for (OpOperand &use : op->getOpOperands()) {
    if (pendingUses.erase(&use)) {
      completeCompanions(use.get(), op);
      llvm::append_range(more, companions[use.get()]);
    }
  }
  SmallVector<Type> types = retype(op->getResults(), layouts);
  if (types.empty()) {
    op->insertOperands(op->getNumOperands(), more);
  } else {
    SmallVector<const Layout *> stored;
    for (Value result : op->getResults()) {
      stored.push_back(layouts.lookup(result));
      layouts.erase(result);
    }
    op->removeAttr("output_shapes");
    op = appendResults(op, types, more);
    for (auto [result, layout] : llvm::zip(op->getResults(), stored))
      if (layout)
        layouts[result] = layout;
  }
  bindCompanions(op->getResults(), types.size());

  for (Region &region : op->getRegions()) {
    bindCompanions(region.getArguments(), retype(region.getArguments(), layouts).size());
    if (failed(visit(region.front())))
      return failure();
  }
  return success();
}

LogicalResult Decomposer::replace(Operation *op) {
  BufferBuilder builder(op);
  FailureOr<SmallVector<Value>> results =
      copiesHandles(op) ? SmallVector<Value>(op->getOperands()) : rewrite(op, builder);
  if (failed(results))
    return failure();
  for (auto [result, replacement] : llvm::zip_equal(op->getResults(), *results)) {
    for (OpOperand &use : llvm::make_early_inc_range(result.getUses())) {
      OpBuilder beforeUser(use.getOwner());
      bool keepsType = isa<func::ReturnOp>(use.getOwner()) && !layouts.contains(result);
      use.set(keepsType ? returnAs(result.getType(), replacement, beforeUser) : replacement);
    }
    layouts.erase(result);
  }
  for (OpOperand &use : op->getOpOperands())
    pendingUses.erase(&use);
  op->erase();
  return success();
}

LogicalResult Decomposer::visit(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    bool takesOne = llvm::any_of(op.getOpOperands(),
                                 [&](OpOperand &use) { return pendingUses.contains(&use); });
    if (isCarrier(&op) || isSource(&op) || takesOne) {
      if (failed(isCarrier(&op) ? passOn(&op) : replace(&op)))
        return failure();
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        if (failed(visit(inner)))
          return failure();
  }
  return success();
}

LogicalResult Decomposer::run(ModuleOp module, StringRef suffix) {
  if (findSources(module).empty())
    return success();
  if (failed(prepare(module, suffix)))
    return failure();
  SymbolTableCollection symbols;
  xla::forwardResources(module, symbols);

  HandleFlow flow(module);
  for (Operation *source : findSources(module))
    if (failed(plan(source, findListFamily(source->getResult(0), flow).getArrayRef(), flow)))
      return failure();
  if (failed(checkFamilies(flow)))
    return failure();
  layouts.insert_range(planned);
  for (Value value : planned.keys())
    for (OpOperand &use : value.getUses())
      pendingUses.insert(&use);

  for (auto function : module.getOps<FuncOp>()) {
    if (function.isExternal())
      continue;
    SmallVector<Type> types = retype(function.getArguments(), layouts);
    function.front().addArguments(types, SmallVector<Location>(types.size(), function.getLoc()));
    bindCompanions(function.getArguments(), types.size());
    for (Block &block : function)
      if (failed(visit(block)))
        return failure();
  }
  prepare::updateSignatures(module);
  return success();
}

} // namespace skerry::compat
