#include "prepare/collections/list_plan.h"

#include "analysis/list_shapes.h"
#include "dialects/tf/control_flow.h"
#include "rewrite/fold.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "mlir/IR/Dominance.h"

namespace skerry::prepare {

using namespace tf;

static bool isList(Value value) { return dtypeOf(value) == DType::Variant; }

static bool isSource(Operation *op) {
  return isa_and_present<TensorListReserveOp, EmptyTensorListOp, TensorListFromTensorOp,
                         TensorListScatterOp, TensorListScatterV2Op, TensorListSplitOp>(op);
}

static llvm::EquivalenceClasses<Value> findFamilies(FuncOp function) {
  llvm::EquivalenceClasses<Value> families;
  function.getBody().walk([&](Operation *op) {
    for (OpResult result : llvm::make_filter_range(op->getResults(), isList)) {
      unsigned position = result.getResultNumber();
      families.insert(result);
      if (!isControlFlow(op)) {
        for (Value operand : llvm::make_filter_range(op->getOperands(), isList))
          families.unionSets(result, operand);
        continue;
      }
      for (Region &region : resultRegionsOf(op))
        families.unionSets(result, yieldOf(region)->getOperand(position));
      if (isLoop(op))
        for (Value carried : {op->getOperand(position), Value(bodyOf(op).getArgument(position))})
          families.unionSets(result, carried);
    }
  });
  return families;
}

/// The values whose element type must be the list's.
static SmallVector<Value> elementsOf(Operation *op) {
  SmallVector<Value> elements;
  if (auto known = dyn_cast<TableOp>(op)) {
    for (auto [arg, operand] : llvm::zip(known.getSpec().operands, op->getOperands()))
      if (arg.typeVariable == "element_dtype")
        elements.push_back(operand);
    for (auto [arg, result] : llvm::zip(known.getSpec().results, op->getResults()))
      if (arg.typeVariable == "element_dtype")
        elements.push_back(result);
  }
  return elements;
}

namespace {

/// What all lists of a family have in common.
struct Family {
  /// Nothing if a member comes from an op that is not understood, or the elements differ in rank or
  /// type.
  static std::optional<Family> of(ArrayRef<Value> members, ShapeAnalysis &shapes) {
    Family family;
    std::optional<ListFacts> all;
    SmallVector<std::optional<DType>> dtypes;
    for (Value member : members) {
      const auto &list = shapes[member].list;
      if (!list)
        return std::nullopt;
      all = all ? ListFacts::join(*all, *list) : *list;
      SmallVector<Operation *> ops(member.getUsers());
      family.needsExtents |= llvm::any_of(ops, givesLeadingSizes);
      if (Operation *source = member.getDefiningOp(); isSource(source)) {
        family.sources.push_back(source);
        ops.push_back(source);
        if (Type declared = getContentsType(member))
          dtypes.push_back(toDType(declared));
      }
      for (Operation *op : ops)
        for (Value element : elementsOf(op))
          dtypes.push_back(dtypeOf(element));
    }
    if (!all || !all->element || dtypes.empty() || !llvm::all_equal(dtypes) ||
        sizeOf(dtypes.front().value_or(DType::Variant)) == 0)
      return std::nullopt;
    family.element = *all->element;
    family.dtype = dtypes.front().value_or(DType::F32);
    return family;
  }

  SmallVector<Operation *> sources;
  Dims element;
  DType dtype = DType::F32;
  bool needsExtents = false; // to tell which elements were set
};

} // namespace

static ListLayout chooseLayout(const Family &family, const ShapeAnalysis &shapes,
                               DominanceInfo &dominance) {
  ListLayout layout{family.dtype};
  layout.isRagged = family.needsExtents;
  for (Dim dim : family.element) {
    auto origin = shapes.findOrigin(dim);
    auto canAllocate = [&](Operation *source) {
      return isa<TensorListFromTensorOp, TensorListSplitOp>(source) || dim.isStatic() ||
             (origin && dominance.properlyDominates(origin->first, source));
    };
    bool isKnown = dim.isKnown() && llvm::all_of(family.sources, canAllocate);
    layout.isRagged |= !isKnown;
    layout.sizes.push_back(isKnown && origin
                               ? ListLayout::Size{origin->first, origin->second}
                               : ListLayout::Size{nullptr, dim.isStatic() ? dim.value() : 0});
  }
  return layout;
}

std::optional<ListPlan> planLists(FuncOp function) {
  ListPlan plan;
  llvm::EquivalenceClasses<Value> families = findFamilies(function);
  if (families.empty() || !function.getBody().hasOneBlock())
    return plan;
  ShapeAnalysis shapes;
  if (failed(inferFunction(function, shapes)))
    return std::nullopt;

  DominanceInfo dominance(function);
  for (const auto *entry : families) {
    auto family = entry->isLeader()
                      ? Family::of(SmallVector<Value>(families.members(*entry)), shapes)
                      : std::nullopt;
    if (!family)
      continue;
    ListLayout layout = chooseLayout(*family, shapes, dominance);
    for (Operation *source : family->sources)
      plan.sources[source] = layout;
  }
  function.walk([&](TensorListScatterIntoExistingListOp op) {
    if (const auto &list = shapes[op.getInputHandle()].list;
        list && coversList(op.getIndices(), shapes[op.getIndices()], *list))
      plan.wholeScatters.insert(op);
  });
  return plan;
}

} // namespace skerry::prepare
