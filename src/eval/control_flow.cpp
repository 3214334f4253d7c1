// Runs calls, branches and loops.
#include "dialects/quantfork/ops.h"
#include "dialects/tf_device/ops.h"
#include "dialects/tf_executor/ops.h"
#include "dialects/tfl/model_attributes.h"
#include "dialects/tfl/ops.h"
#include "eval/machine.h"

namespace skerry::eval {

namespace {

using Callable = function_ref<Expected<Tensors>(Tensors)>;

/// Runs the regions and functions of one op. Devices are ignored, and what might run in parallel
/// runs in order.
class Runner {
public:
  Runner(Machine &machine, Frame &frame, Operation *op) : machine(machine), frame(frame), op(op) {}

  std::optional<Expected<Tensors>> run(Tensors &operands) {
    if (isa<tf::IfOp, tf::IfRegionOp, tfl::IfOp, tf::CaseOp, tf::CaseRegionOp>(op))
      return branch(std::move(operands));
    if (isa<tf::WhileOp>(op))
      return loop(
          std::move(operands), [&](Tensors values) { return call("cond", std::move(values)); },
          [&](Tensors values) { return call("body", std::move(values)); });
    if (isa<tf::WhileRegionOp, tfl::WhileOp>(op))
      return loop(
          std::move(operands), [&](Tensors values) { return region(0, std::move(values)); },
          [&](Tensors values) { return region(1, std::move(values)); });
    if (isa<TableOp>(op) && TableOp(op).getSpec().has(OpSpec::Call))
      return call("f", std::move(operands));
    if (isa<tfl::StablehloCompositeOp>(op))
      return call("decomposition", std::move(operands));
    if (isa<func::CallOp>(op))
      return call("callee", std::move(operands));
    if (isa<tf_device::LaunchFuncOp, tf_device::ClusterFuncOp>(op))
      return call("func", std::move(operands));
    if (auto once = dyn_cast<tfl::CallOnceOp>(op))
      return callOnce(once.getSessionInitFunction());
    if (isa<tf_executor::GraphOp, tf_executor::IslandOp, tf_device::LaunchOp, tf_device::ClusterOp,
            tf_device::ParallelExecuteOp, tfl::ControlNodeOp>(op))
      return allRegions();
    if (isa<tfl::CustomTfOp>(op))
      return region(0, op->getRegion(0).getNumArguments() ? std::move(operands) : Tensors());
    if (auto replicate = dyn_cast<tf_device::ReplicateOp>(op))
      return replicas(replicate, operands);
    if (isa<tf_executor::ControlTriggerOp>(op))
      return Tensors();
    if (isa<quantfork::StatsOp>(op))
      return std::move(operands);
    return std::nullopt;
  }

private:
  Expected<Tensors> region(unsigned index, Tensors arguments = {}) {
    return machine.runRegion(frame, op->getRegion(index), std::move(arguments));
  }

  Expected<Tensors> call(Attribute callee, Tensors arguments) {
    if (auto withAttrs = dyn_cast<tf_type::FuncAttr>(callee))
      callee = withAttrs.getName();
    return machine.call(op, cast<SymbolRefAttr>(callee).getLeafReference(), std::move(arguments));
  }

  Expected<Tensors> call(StringRef attrName, Tensors arguments) {
    return call(op->getAttr(attrName), std::move(arguments));
  }

  Expected<Tensors> callOnce(StringRef name) {
    return machine.state.calledOnce.insert(name).second ? machine.call(op, name, {}) : Tensors();
  }

  /// A .tflite has its IF as a `tf.If`.
  bool isBuiltin() const {
    return isa<tfl::IfOp, tfl::WhileOp>(op) ||
           (isa<tf::IfOp>(op) && tfl::isFromTflite(op->getParentOfType<ModuleOp>()));
  }

  /// TensorFlow takes any tensor that is not empty for true, and TFLite looks at its one element.
  Expected<bool> isTrue(ArrayRef<Tensor> values) const {
    if (values.empty())
      return locate(op, fail("its condition gives nothing\nExport the model again."));
    const Tensor &condition = values.front();
    if (condition.rank() > 0 &&
        (condition.count() != 1 || condition.dtype() != DType::Bool || !isBuiltin()))
      return condition.count() > 0;
    if (condition.dtype() == DType::String)
      return !condition.values<StringRef>().front().empty();
    return kernels::isCastable(condition.dtype()) &&
           kernels::cast(condition, DType::Bool).bytes().front() != 0;
  }

  Expected<Tensors> branch(Tensors operands) {
    auto functions = op->getAttrOfType<ArrayAttr>("branches");
    size_t index = 0;
    if (isa<tf::CaseOp, tf::CaseRegionOp>(op)) {
      size_t count = functions ? functions.size() : op->getNumRegions();
      if (count == 0 || operands.front().count() != 1)
        return locate(op, fail("it needs one index, and a branch"));
      index = std::min<size_t>(kernels::toInts(operands.front()).front(), count - 1);
    } else {
      index = SKERRY_TRY(isTrue(operands)) ? 0 : 1;
    }
    if (op->getNumRegions() > 0)
      return region(index);
    operands.erase(operands.begin());
    return call(functions ? functions[index]
                          : op->getAttr(index == 0 ? "then_branch" : "else_branch"),
                std::move(operands));
  }

  Expected<Tensors> loop(Tensors values, Callable condition, Callable body) {
    while (true) {
      Tensors tested = SKERRY_TRY(condition(values));
      bool goesOn = SKERRY_TRY(isTrue(tested));
      if (tested.size() > 1) // a region may pass the values on
        values.assign(tested.begin() + 1, tested.end());
      if (!goesOn)
        return values;
      tested.clear();
      values = SKERRY_TRY(body(std::move(values)));
    }
  }

  Expected<Tensors> allRegions() {
    Tensors results;
    for (unsigned index : llvm::seq(op->getNumRegions()))
      results.append(SKERRY_TRY(region(index)));
    return results;
  }

  /// The results come output by output, each with its value in every replica.
  Expected<Tensors> replicas(tf_device::ReplicateOp replicate, ArrayRef<Tensor> operands) {
    SmallVector<Tensors> outputs;
    for (unsigned replica : llvm::seq(replicate.getN())) {
      Tensors arguments;
      for (BlockArgument argument : op->getRegion(0).getArguments())
        arguments.push_back(
            operands[replicate.getOperandsFor(argument)[replicate.isPacked(argument) ? 0 : replica]
                         .getOperandNumber()]);
      outputs.push_back(SKERRY_TRY(region(0, std::move(arguments))));
    }
    Tensors results;
    for (size_t index : llvm::seq(outputs.front().size()))
      for (const Tensors &own : outputs)
        results.push_back(own[index]);
    return results;
  }

  Machine &machine;
  Frame &frame;
  Operation *op;
};

} // namespace

std::optional<Expected<Tensors>> runControlFlow(Machine &machine, Frame &frame, Operation *op,
                                                Tensors &operands) {
  return Runner(machine, frame, op).run(operands);
}

} // namespace skerry::eval
