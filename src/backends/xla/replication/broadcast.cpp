// Sends a value that all replicas need to the first replica only. The others get zeros, and an
// all-reduce on the devices gives each of them the value.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/devices/placement.h"
#include "backends/xla/passes.h"
#include "backends/xla/runtime/constants.h"
#include "backends/xla/runtime/tiles.h"
#include "dialects/diagnostics.h"
#include "dialects/tf_device/regions.h"
#include "rewrite/match.h"

#include <llvm/ADT/StringMap.h>

namespace skerry::xla {

#define GEN_PASS_DEF_XLABROADCAST
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

Operation *markAsBroadcast(Operation *op) {
  op->setAttr(kBroadcastMarker, BoolAttr::get(op->getContext(), true));
  return op;
}

/// `TPUDummyInput`, which makes the zeros, has only these types.
bool canBroadcast(Value value, ReplicateOp replicate) {
  return !replicate.getBodyRegion().isAncestor(value.getParentRegion()) && !isConstant(value) &&
         llvm::is_contained({DType::F32, DType::BF16}, toDType(value.getType())) &&
         hasStaticShape(value);
}

/// `value` for the first replica, and zeros for the others.
ReplicatedInput padWithZeros(Value value, ReplicateOp replicate, const Placement &placement) {
  OpBuilder builder(replicate);
  Location location = value.getLoc();
  Type type = value.getType();
  ReplicatedInput input{{value}, type};
  llvm::StringMap<Value> zerosOnHost;
  for (ArrayRef<Core> replica : llvm::drop_begin(placement.replicas)) {
    Value &zeros = zerosOnHost[replica.front().device.host().str()];
    if (!zeros)
      zeros = markAsBroadcast(
                  create<TPUDummyInputOp>(
                      builder, location, type, {},
                      {{"shape", tf_type::ShapeAttr::get(builder.getContext(), findShape(value))}}))
                  ->getResult(0);
    input.values.push_back(zeros);
  }

  return input;
}

/// Replaces `value` in `cluster` by the sum of each replica's `part`.
void addUp(Value value, Value part, ClusterOp cluster, int64_t replicas) {
  OpBuilder builder(cluster);
  Location location = value.getLoc();
  Type type = value.getType();
  Operation *copy = markAsBroadcast(create<IdentityOp>(builder, location, type, part));
  Value own = markAsBroadcast(wrapInLaunch(copy, hostAlias(0)))->getResult(0);

  builder.setInsertionPointToStart(&blockOf(cluster));

  Value groups = createInts<int32_t>(builder, location, {1, replicas}, axesBetween(0, replicas));
  auto sum = create<XlaAllReduceOp>(builder, location, type, {own, groups},
                                    {{"reduce_op", builder.getStringAttr("Add")},
                                     {"mode", builder.getStringAttr("CrossReplica")}});
  value.replaceUsesWithIf(sum.getResult(),
                          [&](OpOperand &use) { return cluster->isAncestor(use.getOwner()); });
}

struct XlaBroadcast : impl::XlaBroadcastBase<XlaBroadcast> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](ClusterOp cluster) {
      auto replicate = dyn_cast<ReplicateOp>(cluster->getParentOp());
      if (!replicate)
        return;
      Expected<Placement> placement = placeCluster(cluster);
      if (!placement) {
        (void)report(cluster, placement.takeError());
        return signalPassFailure();
      }
      auto values = llvm::filter_to_vector(findInputs(cluster.getOperation()), [&](Value value) {
        return canBroadcast(value, replicate);
      });
      auto inputs = llvm::map_to_vector(
          values, [&](Value value) { return padWithZeros(value, replicate, *placement); });
      for (auto [value, part] : llvm::zip(values, appendReplicatedInputs(replicate, inputs)))
        addUp(value, part, cluster, replicate.getN());
    });
  }
};

} // namespace

} // namespace skerry::xla
