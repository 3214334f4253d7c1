#include "prepare/variables/signatures.h"

#include "analysis/handle_flow.h"
#include "dialects/tf/ops.h"

#include "llvm/ADT/MapVector.h"
#include "mlir/IR/PatternMatch.h"

namespace skerry::prepare {

constexpr llvm::StringLiteral kInputShapes = "tf._input_shapes";
constexpr llvm::StringLiteral kSegments = "operandSegmentSizes";

/// Also keeps `operandSegmentSizes` right.
static void eraseOperands(Operation *op, const llvm::BitVector &positions) {
  if (auto segments = op->getAttrOfType<DenseI32ArrayAttr>(kSegments)) {
    SmallVector<int32_t> sizes(segments.asArrayRef());
    unsigned position = 0;
    for (int32_t &size : sizes)
      for (unsigned end = position + size; position < end; ++position)
        size -= positions[position];
    op->setAttr(kSegments, DenseI32ArrayAttr::get(op->getContext(), sizes));
  }
  op->eraseOperands(positions);
}

LogicalResult eraseArguments(FunctionOpInterface function, const llvm::BitVector &positions) {
  if (auto shapes = function->getAttrOfType<ArrayAttr>(kInputShapes)) {
    if (shapes.size() != positions.size())
      return function.emitError(formatted("the function has {0} arguments, but {1} lists {2}\n"
                                          "Correct or remove that attribute.",
                                          positions.size(), kInputShapes, shapes.size()));
    SmallVector<Attribute> kept;
    for (auto [position, shape] : llvm::enumerate(shapes))
      if (!positions[position])
        kept.push_back(shape);
    function->setAttr(kInputShapes, ArrayAttr::get(function.getContext(), kept));
  }
  return function.eraseArguments(positions);
}

namespace {

/// Some positions in each of several lists.
template <typename Owner>
struct Positions : llvm::MapVector<Owner, llvm::BitVector> {
  void add(Owner owner, unsigned position, unsigned count) {
    this->try_emplace(owner, count).first->second.set(position);
  }
};

} // namespace

LogicalResult eraseCarried(ArrayRef<Value> values) {
  Positions<Operation *> operands, results, returned;
  Positions<Block *> arguments;
  for (Value value : values) {
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      operands.add(user, use.getOperandNumber(), user->getNumOperands());
      if (isa<func::ReturnOp>(user))
        returned.add(user->getParentOp(), use.getOperandNumber(), user->getNumOperands());
    }
    if (auto result = dyn_cast<OpResult>(value))
      results.add(result.getOwner(), result.getResultNumber(), result.getOwner()->getNumResults());
    else if (auto argument = dyn_cast<BlockArgument>(value))
      arguments.add(argument.getOwner(), argument.getArgNumber(),
                    argument.getOwner()->getNumArguments());
  }

  // Decided first, while the ops still have their operands.
  DenseSet<Operation *> emptied;
  for (auto &[op, positions] : results)
    if (positions.all() && (isa<tf::VarHandleOp>(op) || copiesHandles(op)))
      emptied.insert(op);

  for (auto &[op, positions] : operands)
    eraseOperands(op, positions);
  for (auto &[function, positions] : returned)
    if (failed(cast<FuncOp>(function).eraseResults(positions)))
      return failure();
  for (auto &[block, positions] : arguments) {
    auto function = dyn_cast<FuncOp>(block->getParentOp());
    if (!function || !block->isEntryBlock())
      block->eraseArguments(positions);
    else if (failed(eraseArguments(function, positions)))
      return failure();
  }
  for (auto &[op, positions] : results) {
    if (emptied.contains(op))
      op->erase();
    else
      IRRewriter(op).eraseOpResults(op, positions);
  }
  return success();
}

void updateSignature(FuncOp function) {
  if (function.isExternal())
    return;
  SmallVector<func::ReturnOp, 1> returns;
  for (Block &block : function)
    if (auto exit = block.empty() ? nullptr : dyn_cast<func::ReturnOp>(block.back()))
      returns.push_back(exit);
  TypeRange results =
      returns.empty() ? function.getResultTypes() : TypeRange(returns.front().getOperands());
  for (func::ReturnOp other : returns)
    if (!llvm::equal(other.getOperandTypes(), results) &&
        other.getNumOperands() == function.getNumResults())
      results = function.getResultTypes();
  function.setType(
      FunctionType::get(function.getContext(), function.front().getArgumentTypes(), results));

  for (func::ReturnOp exit : returns) {
    OpBuilder builder(exit);
    for (auto [use, type] : llvm::zip(exit->getOpOperands(), function.getResultTypes()))
      use.set(castTo(type, use.get(), builder));
  }
  if (auto shapes = function->getAttrOfType<ArrayAttr>(kInputShapes);
      shapes && shapes.size() < function.getNumArguments())
    function->removeAttr(kInputShapes);
}

void updateSignatures(ModuleOp module) {
  llvm::for_each(module.getOps<FuncOp>(), updateSignature);
  SymbolTableCollection symbols;
  module.walk([&](func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<FuncOp>(call, call.getCalleeAttr());
    OpBuilder builder(call);
    for (auto [use, type] : llvm::zip(call->getOpOperands(), callee.getArgumentTypes()))
      use.set(castTo(type, use.get(), builder));

    builder.setInsertionPointAfter(call);
    for (auto [result, type] : llvm::zip(call->getResults(), callee.getResultTypes())) {
      Type expected = result.getType();
      result.setType(type);
      if (Value cast = castTo(expected, result, builder); cast != result)
        result.replaceAllUsesExcept(cast, cast.getDefiningOp());
    }
  });
}

FuncOp copyFunction(FuncOp function, StringRef suffix, SymbolTable &symbols) {
  FuncOp copy = function.clone();
  copy.setName((function.getName() + suffix).str());
  copy.setPrivate();
  symbols.insert(copy);
  return copy;
}

void redirect(Operation *op, FuncOp function, FuncOp replacement) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr name) {
    return name.getAttr() == function.getNameAttr() ? SymbolRefAttr::get(replacement) : name;
  });
  replacer.replaceElementsIn(op);
}

} // namespace skerry::prepare
