// Replaces each TPU `tf_device.cluster_func` by ops that compile and execute it. The compile op
// holds the cluster's function as a serialized module.
#include "analysis/call_sites.h"
#include "backends/xla/devices/program.h"
#include "backends/xla/passes.h"
#include "backends/xla/runtime/execution.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"
#include "rewrite/match.h"

#include <google/protobuf/text_format.h>
#include <mlir/IR/Dominance.h>

namespace skerry::xla {

#define GEN_PASS_DEF_TPUREWRITE
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// A module of its own for `function`, as `main`, and all that it calls.
std::string serializeProgram(FuncOp function, SymbolTableCollection &symbols) {
  OwningOpRef<ModuleOp> program = ModuleOp::create(UnknownLoc::get(function.getContext()));
  (*program)->setAttr("tf.versions", function->getParentOp()->getAttr("tf.versions"));
  FuncOp entry = function.clone();
  entry.setName("main");
  entry.setPublic();
  program->push_back(entry);
  DenseSet<Operation *> seen;
  SmallVector<FuncOp> callees =
      orderCalleesFirst(findNamedFunctions(function, symbols).getArrayRef(), symbols, seen);
  for (FuncOp callee : llvm::reverse(callees)) {
    FuncOp copy = callee.clone();
    copy.setPrivate();
    program->push_back(copy);
  }
  return serializeModule(*program);
}

/// The device of each logical core. In a replicate these are aliases, which this defines.
SmallVector<std::string> assignDevices(Operation *cluster, const Placement &placement) {
  auto replicate = cluster->getParentOfType<ReplicateOp>();
  if (!replicate)
    return llvm::map_to_vector(placement.replicas.front(),
                               [](const Core &core) { return core.device.str(); });
  Builder builder(cluster);
  NamedAttrList aliases;
  SmallVector<std::string> devices;
  for (int64_t core : llvm::seq(placement.coresPerReplica())) {
    SmallVector<Attribute> tpus, hosts;
    for (ArrayRef<Core> replica : placement.replicas) {
      tpus.push_back(builder.getStringAttr(replica[core].device.str()));
      hosts.push_back(builder.getStringAttr(replica[core].device.hostCpu().str()));
    }
    devices.push_back(coreAlias(core));
    aliases.set(coreAlias(core), builder.getArrayAttr(tpus));
    aliases.set(hostAlias(core), builder.getArrayAttr(hosts));
  }
  replicate->setAttr("devices", aliases.getDictionary(cluster->getContext()));
  return devices;
}

/// Returns the status, and a program for each core.
ValueRange createCompile(OpBuilder &builder, Operation *cluster, const Placement &placement,
                         StringRef metadata, StringRef program) {
  Location location = cluster->getLoc();
  SmallVector<Value> shapes;
  for (Value operand : cluster->getOperands())
    if (!hasStaticShape(operand)) {
      auto type = RankedTensorType::get(kDynamicDim, builder.getI64Type());
      shapes.push_back(create<ShapeOp>(builder, location, type, operand).getResult());
    }
  SmallVector<Type> types = {
      RankedTensorType::get({}, toElementType(builder.getContext(), DType::String))};
  types.append(placement.coresPerReplica(), programKeyType(builder.getContext()));
  auto compile = create<_TPUCompileMlirOp>(builder, location, types, shapes,
                                           {{"metadata", builder.getStringAttr(metadata)},
                                            {"mlir_module", builder.getStringAttr(program)}});
  return wrapInLaunch(compile, placement.compiler)->getResults();
}

/// Puts the real `status` in the place of `placeholders`, and asserts that it is good.
LogicalResult checkStatus(OpBuilder &builder, Value status, ArrayRef<Operation *> placeholders,
                          StringRef device) {
  Value checked = status;
  for (Operation *placeholder : placeholders) {
    DominanceInfo dominance;
    for (Operation *user : placeholder->getUsers())
      if (!dominance.dominates(status, user))
        return placeholder->emitOpError("is used where its cluster has not been compiled\n"
                                        "Fetch it by its name instead.");
    // A session fetches the status by the placeholder's name, which this op inherits.
    auto named = create<IdentityOp>(builder, placeholder->getLoc(), status.getType(), checked);
    setDevice(named, deviceOf(placeholder).empty() ? device : deviceOf(placeholder));
    checked = named.getResult();
    placeholder->getResult(0).replaceAllUsesWith(status);
    placeholder->erase();
  }
  wrapInLaunch(create<TPUCompileSucceededAssertOp>(builder, status.getLoc(), {}, checked), device);
  return success();
}

struct TpuRewrite : impl::TpuRewriteBase<TpuRewrite> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(rewriteAll()))
      signalPassFailure();
  }

  LogicalResult rewriteAll() {
    SmallVector<ClusterFuncOp> clusters;
    DenseMap<std::pair<FuncOp, StringRef>, SmallVector<Operation *>> statuses;
    auto keyOf = [](Operation *op, StringRef name) {
      return std::pair(op->getParentOfType<FuncOp>(), findString(op, name));
    };
    getOperation().walk([&](Operation *op) {
      if (isa<ClusterFuncOp>(op) && op->hasAttr(kReplicationInfo))
        clusters.push_back(cast<ClusterFuncOp>(op));
      else if (isa<TPUCompilationResultOp>(op))
        statuses[keyOf(op, kCompilationStatus)].push_back(op);
    });
    if (!clusters.empty() && !getOperation()->hasAttr("tf.versions"))
      return emitError(getOperation().getLoc(),
                       "the module has no 'tf.versions', which the compiler on the device needs\n"
                       "Add the version of the GraphDef, as in {producer = 1994 : i32}.");

    SymbolTableCollection symbols;
    for (ClusterFuncOp cluster : clusters)
      if (failed(verifyCompileAttributes(cluster)) ||
          failed(rewrite(cluster, symbols,
                         std::exchange(statuses[keyOf(cluster, kReplicationInfo)], {}))))
        return failure();
    return erasePartitioners();
  }

  struct Plan {
    Placement placement;
    Shardings shardings;
    std::string metadata, program;
  };

  Expected<Plan> makePlan(ClusterFuncOp cluster, SymbolTableCollection &symbols) {
    auto around = cluster->getParentOfType<ParallelExecuteOp>();
    if (around && around != cluster->getParentOp())
      return fail("the cluster is under control flow within a parallel_execute\n"
                  "Make it a region of the parallel_execute.");
    auto function = symbols.lookupNearestSymbolFrom<FuncOp>(cluster, cluster.getFuncAttr());
    Plan plan{SKERRY_TRY(placeCluster(cluster))};
    plan.shardings = SKERRY_TRY(readShardings(cluster, plan.placement.coresPerReplica()));
    auto metadata = SKERRY_TRY(describeCluster(cluster, function, plan.placement, plan.shardings));
    if (printsMetadata)
      google::protobuf::TextFormat::PrintToString(metadata, &plan.metadata);
    else
      plan.metadata = metadata.SerializeAsString();
    plan.program = serializeProgram(function, symbols);
    return plan;
  }

  LogicalResult rewrite(ClusterFuncOp cluster, SymbolTableCollection &symbols,
                        ArrayRef<Operation *> statuses) {
    Expected<Plan> plan = makePlan(cluster, symbols);
    if (!plan)
      return report(cluster, plan.takeError());
    Operation *whole =
        isa<ParallelExecuteOp>(cluster->getParentOp()) ? cluster->getParentOp() : cluster;
    OpBuilder builder(whole);
    ValueRange compiled =
        createCompile(builder, cluster, plan->placement, plan->metadata, plan->program);
    whole->walk([&](_XlaCompileMlirPlaceholderProgramKeyOp key) {
      key.getResult().replaceAllUsesWith(compiled[1]);
      key->erase();
    });
    if (failed(checkStatus(builder, compiled.front(), statuses, plan->placement.compiler)))
      return failure();
    return replaceByExecution(cluster, plan->shardings, compiled.drop_front(),
                              assignDevices(cluster, plan->placement));
  }

  /// These only say how a cluster's operands and results are laid out, and have no kernels.
  LogicalResult erasePartitioners() {
    WalkResult walked = getOperation().walk([](Operation *op) -> WalkResult {
      if (!isa<TPUPartitionedInputV2Op, TPUPartitionedOutputV2Op>(op))
        return success();
      if (!op->use_empty())
        return op->emitOpError("is not directly attached to a TPU cluster\n"
                               "Let only a cluster use a partitioned input, and partition only "
                               "a cluster's results.");
      op->erase();
      return success();
    });
    return failure(walked.wasInterrupted());
  }
};

} // namespace

} // namespace skerry::xla
