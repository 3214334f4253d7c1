// Replaces single ops by those that the serving runtime prefers.
#include "analysis/resource_aliases.h"
#include "backends/tfrt/passes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_type/constants.h"
#include "prepare/passes.h"

namespace skerry::tfrt {

#define GEN_PASS_DEF_CONVERTREFVARIABLES
#define GEN_PASS_DEF_OPTIMIZEFORRUNTIME
#define GEN_PASS_DEF_LAUNCHXLAONCPU
#include "backends/tfrt/passes.h.inc"

namespace {

using namespace tf;

struct ConvertRefVariables : impl::ConvertRefVariablesBase<ConvertRefVariables> {
  using Base::Base;

  void runOnOperation() override {
    WalkResult named = getOperation().walk([](VariableV2Op variable) -> WalkResult {
      if (variable.getSharedName().empty())
        return variable.emitError(
            "the runtime finds variables by name, and this one has none\nGive it a shared_name.");
      return success();
    });
    OpPassManager conversion(FuncOp::getOperationName());
    conversion.addPass(prepare::createReferencesToResources());
    if (named.wasInterrupted() || failed(runPipeline(conversion, getOperation())))
      signalPassFailure();
  }
};

void foldDeviceIndex(DeviceIndexOp op) {
  StringRef type = tf_device::deviceTypeOf(tf_device::deviceOf(op));
  if (type.empty())
    return;
  OpBuilder builder(op);
  ArrayAttr names = op.getDeviceNames();
  auto index = static_cast<int32_t>(llvm::find(names, builder.getStringAttr(type)) - names.begin());
  op.getResult().replaceAllUsesWith(createConstant(
      builder, op.getLoc(),
      DenseElementsAttr::get(RankedTensorType::get({}, builder.getI32Type()), index)));
  op.erase();
}

/// Two kernels with the same seeds draw the same numbers. Without seeds they do not.
void mergeSeededDraws(Block *block) {
  DenseMap<std::tuple<Value, Value, Attribute, Type>, Operation *> firsts;
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    auto draw = dyn_cast<MultinomialOp>(&op);
    if (!draw || (draw.getSeed() == 0 && draw.getSeed2() == 0))
      continue;
    auto [first, isNew] = firsts.try_emplace({draw.getLogits(), draw.getNumSamples(),
                                              op.getAttrDictionary(), draw.getResult().getType()},
                                             &op);
    if (!isNew) {
      op.replaceAllUsesWith(first->second);
      op.erase();
    }
  }
}

struct OptimizeForRuntime : impl::OptimizeForRuntimeBase<OptimizeForRuntime> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk(foldDeviceIndex);
    getOperation().walk(mergeSeededDraws);
  }
};

struct LaunchXlaOnCpu : impl::LaunchXlaOnCpuBase<LaunchXlaOnCpu> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](Operation *call) {
      if (!isa<PartitionedCallOp, StatefulPartitionedCallOp>(call) ||
          !tf_device::isSet(call, tf_device::kMustCompile) ||
          tf_device::deviceTypeOf(tf_device::deviceOf(call)) != "CPU")
        return;
      SmallVector<int64_t> constants, resources;
      for (OpOperand &operand : call->getOpOperands()) {
        if (isResource(operand.get()))
          resources.push_back(operand.getOperandNumber());
        else if (isConstant(operand.get()))
          constants.push_back(operand.getOperandNumber());
      }
      OpBuilder builder(call);
      auto launch = create<XlaLaunchV2Op>(builder, call->getLoc(), call->getResultTypes(),
                                          call->getOperands(),
                                          {{"constants", builder.getI64ArrayAttr(constants)},
                                           {"resources", builder.getI64ArrayAttr(resources)},
                                           {"function", call->getAttr("f")},
                                           {"device", call->getAttr("device")}});
      call->replaceAllUsesWith(launch->getResults());
      call->erase();
    });
  }
};

} // namespace

} // namespace skerry::tfrt
