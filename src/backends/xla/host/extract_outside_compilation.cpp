// Moves the ops that are marked for outside compilation from a cluster to a launch on the host,
// which runs in parallel with the cluster.
#include "backends/xla/devices/placement.h"
#include "backends/xla/devices/program.h"
#include "backends/xla/host/channels.h"
#include "backends/xla/host/host_ops.h"
#include "backends/xla/passes.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_EXTRACTOUTSIDECOMPILATION
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// The host of one logical core.
struct Host {
  std::string device;
  int64_t ordinal; // of the core on it, unless the cluster is replicated
};

Expected<SmallVector<Host>> findHosts(ClusterOp cluster, bool isMapped) {
  int64_t cores = isMapped ? SKERRY_TRY(countCores(cluster)) : 1;
  SmallVector<Host> hosts;
  for (int64_t core : llvm::seq(cores))
    hosts.push_back({SKERRY_TRY(findHost(cluster, core)), 0});
  if (cluster->hasAttr("topology") && !cluster->getParentOfType<ReplicateOp>()) {
    Placement placement = SKERRY_TRY(placeCluster(cluster));
    for (auto [host, core] : llvm::zip(hosts, placement.replicas.front()))
      host.ordinal = core.device.id.value_or(0);
  }
  return hosts;
}

/// Makes `host` return what `cluster` only passes on from it.
void returnFromHost(Operation *&host, Operation *&cluster) {
  DenseMap<Value, SmallVector<OpResult, 1>> resultsOf;
  for (auto [result, source] : resultsWithSources(cluster))
    resultsOf[source].push_back(result);
  SmallVector<Value> returned, replaced;
  llvm::BitVector unused(cluster->getNumResults());
  for (Operation &op : blockOf(host))
    for (Value value : op.getResults())
      for (OpResult result : resultsOf.lookup(value)) {
        returned.push_back(value);
        replaced.push_back(result);
        unused.set(result.getResultNumber());
      }
  host = tf_device::appendResults(host, returned);
  IRRewriter(host).replaceAllUsesWith(replaced, host->getResults());
  cluster = tf_device::eraseResults(cluster, unused);
}

/// A copy of the first core's `launch` for another `core`.
Operation *copyForCore(OpBuilder &builder, Operation *launch, int64_t core, const Host &host) {
  Operation *copy = builder.clone(*launch);
  setDevice(copy, host.device);
  copy->walk([&](Operation *op) {
    if (isa<_TPUDeviceOrdinalPlaceholderOp>(op))
      op->setAttr("logical_core", builder.getI64IntegerAttr(core));
    else if (isa<_XlaRecvAtHostOp, _XlaSendFromHostOp>(op))
      op->setAttr("device_ordinal", builder.getI64IntegerAttr(host.ordinal));
  });
  return copy;
}

LogicalResult checkResults(Operation *cluster) {
  for (OpResult result : cluster->getResults())
    if (!isTransferable(result.getType()))
      return cluster->emitOpError(formatted("gives a {0}, which a compiled program cannot return\n"
                                            "Mark the op that makes it with '{1}'.",
                                            describeType(result.getType()), kOutsideCompilation));
  return success();
}

LogicalResult extract(ClusterOp cluster) {
  size_t marked = 0, mapped = 0;
  cluster.walk([&](Operation *op) {
    marked += isMarkedForHost(op);
    mapped += isMarkedForHost(op) && op->hasAttr(kMapped);
  });
  if (marked == 0)
    return checkResults(cluster);
  if (mapped != 0 && mapped != marked)
    return cluster.emitOpError(
        "maps only some of its ops for the host over the cores\nMap all or none.");
  Expected<SmallVector<Host>> hosts = findHosts(cluster, mapped);
  if (!hosts)
    return report(cluster, hosts.takeError());

  OpBuilder builder(cluster);
  Location location = cluster.getLoc();
  SmallVector<Operation *> placeholders = {create<_XlaCompileMlirPlaceholderProgramKeyOp>(
      builder, location, programKeyType(builder.getContext()), {})};
  StringRef type = findString(cluster, kCompileDeviceType);
  HostEnd end{placeholders.front()->getResult(0), nullptr, hosts->front().ordinal,
              type.empty() ? "TPU" : type};
  if (cluster->getParentOfType<ReplicateOp>()) {
    placeholders.push_back(create<_TPUDeviceOrdinalPlaceholderOp>(
        builder, location, RankedTensorType::get({}, builder.getI64Type()), {},
        {{"logical_core", builder.getI64IntegerAttr(0)}}));
    end.ordinal = placeholders.back()->getResult(0);
  }
  Operation *launch = wrapInLaunch(builder, placeholders, hosts->front().device);
  if (failed(HostSplitter(cluster, end, mapped ? std::ssize(*hosts) : 0).split(blockOf(launch))))
    return failure();
  for (Operation *placeholder : placeholders)
    if (placeholder->use_empty())
      placeholder->erase();

  Operation *device = cluster;
  returnFromHost(launch, device);
  builder.setInsertionPointAfter(device);
  SmallVector<Operation *> parts = {launch};
  for (int64_t core : llvm::seq<int64_t>(1, std::ssize(*hosts)))
    parts.push_back(copyForCore(builder, launch, core, (*hosts)[core]));
  parts.push_back(device);
  wrapInParallelExecute(builder, parts);
  return checkResults(device);
}

struct ExtractOutsideCompilation : impl::ExtractOutsideCompilationBase<ExtractOutsideCompilation> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<ClusterOp> clusters;
    getOperation().walk([&](ClusterOp cluster) { clusters.push_back(cluster); });
    for (ClusterOp cluster : clusters)
      if (failed(extract(cluster)))
        signalPassFailure();
    getOperation().walk([](Operation *op) {
      op->removeAttr(kOutsideCompilation);
      op->removeAttr(kMapped);
    });
  }
};

} // namespace

} // namespace skerry::xla
