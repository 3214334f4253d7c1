// Tells the compiler on the device what the host knows about a cluster's arguments.
#include "backends/xla/passes.h"
#include "backends/xla/runtime/compile_metadata.h"
#include "backends/xla/sharding/annotations.h"
#include "dialects/mhlo/attributes.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"
#include "rewrite/annotate.h"

namespace skerry::xla {

#define GEN_PASS_DEF_ANNOTATEPARAMETERREPLICATION
#define GEN_PASS_DEF_MARKINPUTOUTPUTALIASES
#define GEN_PASS_DEF_ANNOTATEDYNAMICSHAPEINPUTS
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// Visits each `cluster_func` with its function.
void forEachCluster(ModuleOp module, function_ref<void(ClusterFuncOp, FuncOp)> visit) {
  SymbolTable symbols(module);
  module.walk(
      [&](ClusterFuncOp cluster) { visit(cluster, symbols.lookup<FuncOp>(cluster.getFunc())); });
}

bool isSameInAllReplicas(Value value, ReplicateOp replicate, const DenseSet<Value> &mirrored) {
  while (isa_and_present<IdentityOp, ReadVariableOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return mirrored.contains(value) || !replicate.getBodyRegion().isAncestor(value.getParentRegion());
}

struct AnnotateParameterReplication
    : impl::AnnotateParameterReplicationBase<AnnotateParameterReplication> {
  using Base::Base;

  void runOnOperation() override {
    forEachCluster(getOperation(), [&](ClusterFuncOp cluster, FuncOp function) {
      auto replicate = cluster->getParentOfType<ReplicateOp>();
      if (!replicate)
        return;
      DenseSet<Value> mirrored = findMirroredVariables(replicate);
      auto flags = llvm::map_to_vector(cluster->getOperands(), [&](Value operand) -> Attribute {
        return isSameInAllReplicas(operand, replicate, mirrored)
                   ? BoolAttr::get(&getContext(), true)
                   : nullptr;
      });
      annotateArguments(function, kSameAcrossReplicas, flags);
    });
  }
};

struct MarkInputOutputAliases : impl::MarkInputOutputAliasesBase<MarkInputOutputAliases> {
  using Base::Base;

  void runOnOperation() override {
    forEachCluster(getOperation(), [&](ClusterFuncOp cluster, FuncOp function) {
      // The operands and results that only come from, and only go to, each variable.
      DenseMap<Value, SmallVector<unsigned, 1>> reads, writes;
      for (auto [index, operand] : llvm::enumerate(cluster->getOperands()))
        if (auto read = operand.getDefiningOp<ReadVariableOp>(); read && operand.hasOneUse())
          reads[read.getResource()].push_back(index);
      for (OpResult result : cluster->getResults())
        if (auto assign = dyn_cast_if_present<AssignVariableOp>(findOnlyUser(result)))
          writes[assign.getResource()].push_back(result.getResultNumber());
      SmallVector<Attribute> aliases(cluster->getNumOperands());
      for (auto &[variable, operands] : reads)
        if (auto results = writes.lookup(variable); operands.size() == 1 && results.size() == 1)
          aliases[operands.front()] = Builder(cluster).getI64IntegerAttr(results.front());
      annotateArguments(function, kAliasingOutput, aliases);
    });
  }
};

/// The op that says that `value` has room for more rows than it has, or null.
Operation *findAnnotation(Value value) {
  while (isa_and_present<LaunchOp>(value.getDefiningOp()))
    value = returnedAs(cast<OpResult>(value)).get();
  return value.getDefiningOp<TPUAnnotateTensorsWithDynamicShapeOp>();
}

/// `type` with its first size as a bound.
Type makeBounded(RankedTensorType type) {
  Shape shape(type.getShape()), bounds(shape.size(), kDynamicDim);
  std::swap(shape.front(), bounds.front());
  return RankedTensorType::get(shape, type.getElementType(),
                               mhlo::TypeExtensionsAttr::get(type.getContext(), bounds));
}

struct AnnotateDynamicShapeInputs
    : impl::AnnotateDynamicShapeInputsBase<AnnotateDynamicShapeInputs> {
  using Base::Base;

  void runOnOperation() override {
    forEachCluster(getOperation(), [&](ClusterFuncOp cluster, FuncOp function) {
      if (function.isExternal())
        return;
      SmallVector<int32_t> bounded;
      for (auto [operand, argument] : llvm::zip(cluster->getOperands(), function.getArguments()))
        if (findAnnotation(operand) && isRanked(argument) && rankOf(argument) > 0) {
          bounded.push_back(static_cast<int32_t>(argument.getArgNumber()));
          argument.setType(makeBounded(cast<RankedTensorType>(argument.getType())));
        }
      if (bounded.empty())
        return;
      Builder builder(cluster);
      cluster->setAttr(kBoundedOperands, builder.getI32ArrayAttr(bounded));
      function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                               function.front().back().getOperandTypes()));
    });
    getOperation().walk([](TPUAnnotateTensorsWithDynamicShapeOp annotation) {
      annotation->replaceAllUsesWith(annotation->getOperands());
      annotation->erase();
    });
  }
};

} // namespace

} // namespace skerry::xla
