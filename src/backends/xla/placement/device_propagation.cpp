// Propagates TPU devices to the unplaced ops that only forward a value or read its shape.
#include "backends/xla/passes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_executor/islands.h"

namespace skerry::xla {

#define GEN_PASS_DEF_TPUDEVICEPROPAGATION
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_executor;
using tf_device::deviceOf;
using tf_device::setDevice;

bool isTpu(StringRef device) { return tf_device::deviceTypeOf(device) == "TPU"; }

/// Keeps ops that only pass a value on, or read its shape, on the TPU that has the value.
class Propagation {
public:
  Propagation(FuncOp function, GraphOp graph) {
    for (BlockArgument argument : function.getArguments())
      if (isTpu(deviceOf(argument)))
        tpus[argument] = deviceOf(argument);
    // Repeats until a fixed point, since a newly placed back edge leads to nodes already visited.
    while (llvm::count_if(*graph.getBody(), [&](Operation &node) { return visit(node); }) > 0) {
    }
  }

  StringRef tpuOf(Value value) const { return tpus.lookup(value); }

private:
  /// Returns whether a back edge has been placed.
  bool visit(Operation &node) {
    Operation *op = isa<IslandOp>(node) ? getWrappedOp(cast<IslandOp>(node)) : &node;
    if (!op)
      return false;
    bool closesLoop = false;
    if (StringRef common = deviceOf(op).empty() ? findCommonTpu(op) : ""; !common.empty()) {
      setDevice(op, common);
      if (auto sink = dyn_cast<NextIterationSinkOp>(op)) {
        Operation *source = sink.getToken().getDefiningOp();
        closesLoop = deviceOf(source).empty();
        if (closesLoop)
          setDevice(source, common);
      }
    }
    auto source = dyn_cast<NextIterationSourceOp>(op);
    if (isTpu(deviceOf(op)) &&
        (!source || deviceOf(*source.getToken().user_begin()) == deviceOf(op)))
      for (Value result : node.getResults())
        tpus[result] = deviceOf(op);
    return closesLoop;
  }

  StringRef findCommonTpu(Operation *op) const {
    if (!isa<tf::IdentityOp, tf::IdentityNOp, tf::ShapeOp, EnterOp, ExitOp, MergeOp, SwitchOp,
             NextIterationSinkOp>(op))
      return "";
    SmallVector<StringRef> devices;
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()) &&
          !(isa<SwitchOp>(op) && operand.getDefiningOp<LoopCondOp>()))
        devices.push_back(tpuOf(operand));
    return !devices.empty() && llvm::all_equal(devices) ? devices.front() : "";
  }

  DenseMap<Value, StringRef> tpus;
};

struct TpuDevicePropagation : impl::TpuDevicePropagationBase<TpuDevicePropagation> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    GraphOp graph = getSoleGraph(function);
    if (!graph || !llvm::equal(graph->getResults(), function.front().back().getOperands()))
      return;
    Propagation propagation(function, graph);
    for (auto [index, fetch] : llvm::enumerate(getDataOperands(graph.getBody()->getTerminator()))) {
      auto present = function.getResultAttrOfType<StringAttr>(index, "tf.device");
      if (StringRef tpu = propagation.tpuOf(fetch); !tpu.empty() && (!present || present.empty()))
        function.setResultAttr(index, "tf.device", StringAttr::get(&getContext(), tpu));
    }
  }
};

} // namespace

} // namespace skerry::xla
