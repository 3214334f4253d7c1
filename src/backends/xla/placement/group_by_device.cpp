// Groups ops by where they run: into a launch for each device, or a function for each remote host.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/passes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"
#include "rewrite/outline.h"

namespace skerry::xla {

#define GEN_PASS_DEF_DEVICECLUSTERFORMATION
#define GEN_PASS_DEF_CLUSTEROPSBYHOST
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

/// The ops of `block` by their key, which is empty for those that stay as they are.
template <typename Key>
auto groupOps(Block &block, const Key &keyOf) {
  llvm::MapVector<StringAttr, SmallVector<Operation *>> groups;
  for (Operation &op : block.without_terminator())
    if (auto key = StringAttr::get(op.getContext(), keyOf(&op)); !key.empty())
      groups[key].push_back(&op);
  return groups;
}

struct DeviceClusterFormation : impl::DeviceClusterFormationBase<DeviceClusterFormation> {
  using Base::Base;

  void runOnOperation() override {
    SideEffects effects(getOperation());
    auto keyOf = [](Operation *op) { return tf::isTfOp(op) ? deviceOf(op) : ""; };
    getOperation().walk([&](Block *block) {
      for (auto &[device, ops] : groupOps(*block, keyOf))
        for (ArrayRef<Operation *> run : gatherRuns(ops, effects)) {
          OpBuilder builder(run.back());
          wrapInLaunch(builder, run, device);
          for (Operation *op : run)
            op->removeAttr("device");
        }
    });
  }
};

std::string findRemoteHost(Operation *op) {
  DeviceName device = DeviceName::parse(deviceOf(op)).value_or(DeviceName());
  return device.job.empty() || device.job == "localhost" ? "" : device.host().str();
}

/// Moves `ops` into a function of `host`, which goes in front of `next`.
void runRemotely(ArrayRef<Operation *> ops, StringAttr host, SymbolTable &symbols,
                 Block::iterator next) {
  OpBuilder builder(ops.back()->getNextNode());
  Outlined outlined =
      outlineOps(ops, (ops.front()->getParentOfType<FuncOp>().getName() + "_remote").str());
  FuncOp function = outlined.function;
  function.setPublic();
  function->setAttr("host", host);
  for (auto [index, input] : llvm::enumerate(outlined.inputs))
    if (!deviceOf(input).empty())
      function.setArgAttr(index, "tf.device", builder.getStringAttr(deviceOf(input)));
  symbols.insert(function, next);
  outlined.replaceOutputs(RemoteRunOp::create(builder, function.getLoc(), function.getResultTypes(),
                                              host, SymbolRefAttr::get(function), outlined.inputs));
}

struct ClusterOpsByHost : impl::ClusterOpsByHostBase<ClusterOpsByHost> {
  using Base::Base;

  void runOnOperation() override {
    SideEffects effects(getOperation());
    SymbolTable symbols(getOperation());
    for (FuncOp function : llvm::to_vector(getOperation().getOps<FuncOp>())) {
      Block::iterator next = std::next(function->getIterator());
      for (Block &block : function) {
        // Each run is a launch at first, so that its effects stay visible while others are
        // gathered.
        SmallVector<std::pair<LaunchOp, StringAttr>> launches;
        for (auto &[host, ops] : groupOps(block, findRemoteHost))
          for (ArrayRef<Operation *> run : gatherRuns(ops, effects)) {
            OpBuilder builder(run.back());
            launches.emplace_back(wrapInLaunch(builder, run, host), host);
          }
        for (auto [launch, host] : launches) {
          SmallVector<Operation *> ops(
              llvm::make_pointer_range(blockOf(launch).without_terminator()));
          inlineBody(launch);
          runRemotely(ops, host, symbols, next);
        }
      }
    }
  }
};

} // namespace

} // namespace skerry::xla
