// Passes that say on which device an op runs.
#include "analysis/handle_flow.h"
#include "compat/graph/passes.h"
#include "dialects/tf/ops.h"
#include "rewrite/annotate.h"

#include "llvm/ADT/MapVector.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace skerry::compat {

#define GEN_PASS_DEF_ASSIGNDEFAULTDEVICE
#define GEN_PASS_DEF_ASSIGNFUNCTIONDEVICE
#define GEN_PASS_DEF_ASSIGNCONSTANTDEVICES
#define GEN_PASS_DEF_INFERRESOURCEDEVICES
#define GEN_PASS_DEF_SELECTDEVICEINDEX
#include "compat/graph/passes.h.inc"

namespace {

constexpr llvm::StringLiteral kDevice = "device", kFunctionDevice = "tf.device";

/// Null where the attribute is absent or empty.
StringAttr asDevice(Attribute attr) {
  auto device = dyn_cast_if_present<StringAttr>(attr);
  return device && !device.empty() ? device : nullptr;
}

void placeUnplaced(FuncOp function, StringAttr device) {
  function.walk([&](Operation *op) {
    if (tf::isTfOp(op) && !asDevice(op->getAttr(kDevice)))
      op->setAttr(kDevice, device);
  });
}

struct AssignDefaultDevice : impl::AssignDefaultDeviceBase<AssignDefaultDevice> {
  using Base::Base;

  void runOnOperation() override {
    placeUnplaced(getOperation(), StringAttr::get(&getContext(), device));
  }
};

struct AssignFunctionDevice : impl::AssignFunctionDeviceBase<AssignFunctionDevice> {
  using Base::Base;

  void runOnOperation() override {
    if (StringAttr device = asDevice(getOperation()->getAttr(kFunctionDevice)))
      placeUnplaced(getOperation(), device);
  }
};

struct AssignConstantDevices : impl::AssignConstantDevicesBase<AssignConstantDevices> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](tf::ConstOp constant) {
      if (asDevice(constant->getAttr(kDevice)))
        return;
      DenseMap<StringAttr, Operation *> copies;
      for (OpOperand &use : llvm::make_early_inc_range(constant->getUses())) {
        StringAttr device = asDevice(use.getOwner()->getAttr(kDevice));
        if (!device)
          continue;
        Operation *&copy = copies[device];
        if (!copy) {
          copy = OpBuilder(constant).clone(*constant);
          copy->setAttr(kDevice, device);
        }
        use.set(copy->getResult(0));
      }
      if (!copies.empty() && constant->use_empty())
        constant.erase();
    });
  }
};

/// Carries the device of each resource forward, in the order in which ops run.
class ResourceDevices {
public:
  explicit ResourceDevices(ModuleOp module) : flow(module) {
    SmallVector<FuncOp> functions(module.getOps<FuncOp>());
    for (FuncOp function : llvm::reverse(functions)) {
      for (BlockArgument argument : function.getArguments())
        if (StringAttr device =
                asDevice(function.getArgAttr(argument.getArgNumber(), kFunctionDevice));
            device && isResource(argument))
          devices[argument] = device;
      pending.insert(function);
    }
  }

  LogicalResult propagate() {
    while (!pending.empty())
      if (pending.pop_back_val()
              .walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult { return visit(op); })
              .wasInterrupted())
        return failure();
    return success();
  }

  void annotate(FuncOp function) const {
    auto deviceOf = [&](BlockArgument argument) -> Attribute {
      StringAttr device = devices.lookup(argument);
      return device ? device : function.getArgAttr(argument.getArgNumber(), kFunctionDevice);
    };
    annotateArguments(function, kFunctionDevice,
                      llvm::map_to_vector(function.getArguments(), deviceOf));
  }

private:
  LogicalResult visit(Operation *op) {
    if (StringAttr device = isa<tf::VarHandleOp>(op) ? asDevice(op->getAttr(kDevice)) : nullptr)
      devices[op->getResult(0)] = device;
    if (op->hasTrait<OpTrait::IsTerminator>())
      return success();
    for (OpOperand &use : op->getOpOperands())
      if (StringAttr device = devices.lookup(use.get()))
        for (Value target : flow.targetsOf(use))
          if (failed(place(target, device, op)))
            return failure();
    return success();
  }

  LogicalResult place(Value handle, StringAttr device, Operation *by) {
    auto [known, isNew] = devices.try_emplace(handle, device);
    if (known->second != device)
      return by->emitError("one argument is given resources on both ")
             << known->second << " and " << device
             << "\nRun -tf-guarantee-all-funcs-one-use first.";
    if (isa<tf::IdentityOp>(by) && !asDevice(by->getAttr(kDevice)))
      by->setAttr(kDevice, device);
    auto function = dyn_cast<FuncOp>(handle.getParentBlock()->getParentOp());
    if (isNew && function && isa<BlockArgument>(handle))
      pending.insert(function);
    return success();
  }

  HandleFlow flow;
  DenseMap<Value, StringAttr> devices;
  llvm::SetVector<FuncOp> pending;
};

struct InferResourceDevices : impl::InferResourceDevicesBase<InferResourceDevices> {
  using Base::Base;

  void runOnOperation() override {
    ResourceDevices devices(getOperation());
    if (failed(devices.propagate()))
      return signalPassFailure();
    for (FuncOp function : getOperation().getOps<FuncOp>())
      devices.annotate(function);
  }
};

struct SelectDeviceIndex : impl::SelectDeviceIndexBase<SelectDeviceIndex> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](tf::DeviceIndexOp op) {
      if (op->use_empty() ||
          !llvm::all_of(op->getUsers(), llvm::IsaPred<tf::CaseOp, tf::CaseRegionOp>))
        return;
      // One past the listed devices chooses the default branch, which runs anywhere.
      OpBuilder builder(op);
      auto index = DenseElementsAttr::get(RankedTensorType::get({}, builder.getI32Type()),
                                          static_cast<int32_t>(op.getDeviceNames().size()));
      op->replaceAllUsesWith(arith::ConstantOp::create(builder, op.getLoc(), index));
      op.erase();
    });
  }
};

} // namespace

} // namespace skerry::compat
