// Lowers global tensors and variable accesses to the globals of the `ml_program` dialect.
#include "analysis/handle_flow.h"
#include "compat/saved_model/passes.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_type/constants.h"
#include "prepare/variables/bound_inputs.h"
#include "prepare/variables/signatures.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"

namespace skerry::compat {

#define GEN_PASS_DEF_LOWERGLOBALSTOMLPROGRAM
#define GEN_PASS_DEF_LOWERVARIABLEOPSTOMLPROGRAM
#include "compat/saved_model/passes.h.inc"

namespace {

using namespace tf_saved_model;

/// Turns reads and writes of variables into loads and stores of `ml_program` globals.
class Lowering {
public:
  Lowering(ModuleOp module, StringRef prefix)
      : flow(module), tensors(module), prefix(prefix),
        declarations(OpBuilder::atBlockBegin(module.getBody())) {
    module.walk([&](Operation *op) {
      if (isa<tf::ReadVariableOp, tf::AssignVariableOp>(op))
        accesses.emplace_back(op, flow.findOrigin(op->getOperand(0)));
    });
  }

  /// The global tensor that the handle `origin` is bound to or names, or null.
  GlobalTensorOp findTensor(Value origin) const {
    if (auto handle = origin.getDefiningOp<tf::VarHandleOp>())
      return tensors.lookup<GlobalTensorOp>(tf::getVariableSymbol(handle));
    auto function = dyn_cast<FuncOp>(origin.getParentBlock()->getParentOp());
    if (!function || !isa<BlockArgument>(origin) || !origin.getParentBlock()->isEntryBlock())
      return nullptr;
    return dyn_cast_if_present<GlobalTensorOp>(
        lookupBoundInput(function, cast<BlockArgument>(origin).getArgNumber(), tensors));
  }

  /// One that has no value must get it from outside, so it is public and holds a placeholder.
  ml_program::GlobalOp declare(StringRef name, Type type, Attribute value, Location location) {
    ml_program::GlobalOp &global = globals[name];
    if (!global)
      global = ml_program::GlobalOp::create(
          declarations, location, (prefix + name).str(), type,
          /*is_mutable=*/false, value ? value : declarations.getArrayAttr({}),
          declarations.getStringAttr(value ? "private" : "public"));
    return global;
  }

  ml_program::GlobalOp declare(GlobalTensorOp tensor) {
    return declare(tensor.getSymName(), tensor.getType(), tensor.getValueAttr(), tensor.getLoc());
  }

  static void replace(Operation *access, ml_program::GlobalOp global) {
    OpBuilder builder(access);
    auto name = SymbolRefAttr::get(global);
    if (auto assign = dyn_cast<tf::AssignVariableOp>(access)) {
      global.setIsMutable(true);
      if (isa_and_present<ArrayAttr>(global.getValueAttr()))
        global.removeValueAttr(); // a mutable one needs no placeholder
      ml_program::GlobalStoreOp::create(builder, access->getLoc(), name,
                                        castTo(global.getType(), assign.getValue(), builder));
    } else {
      Value value =
          ml_program::GlobalLoadOp::create(builder, access->getLoc(), global.getType(), name);
      access->getResult(0).replaceAllUsesWith(
          castTo(access->getResult(0).getType(), value, builder));
    }
    access->erase();
  }

  /// Any other op that is left on a handle would no longer see the global.
  LogicalResult checkIsOnlyPassedOn(ArrayRef<Value> handles) const {
    for (Value handle : handles)
      for (OpOperand &use : handle.getUses())
        if (flow.targetsOf(use).empty())
          return use.getOwner()->emitError("a global can only be read and assigned\n"
                                           "Run -tf-device-decompose-resource-ops first.");
    return success();
  }

  HandleFlow flow;
  SmallVector<std::pair<Operation *, Value>> accesses; // each with its handle's origin, or null

private:
  SymbolTable tensors;
  StringRef prefix;
  OpBuilder declarations;
  llvm::StringMap<ml_program::GlobalOp> globals;
};

struct LowerGlobalsToMlProgram : impl::LowerGlobalsToMlProgramBase<LowerGlobalsToMlProgram> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

  static LogicalResult lower(ModuleOp module) {
    prepare::BoundInputs bound(module);
    Lowering lowering(module, "");
    for (auto [access, origin] : lowering.accesses) {
      if (GlobalTensorOp tensor = origin ? lowering.findTensor(origin) : nullptr) {
        Lowering::replace(access, lowering.declare(tensor));
        continue;
      }
      Operation *culprit = origin ? origin.getDefiningOp() : nullptr;
      return (culprit ? culprit : access->getParentOfType<FuncOp>())
          ->emitError("a handle does not stand for one global tensor\n"
                      "Inline the calls, and avoid branches that choose between variables.");
    }

    SmallVector<Value> handles;
    SmallVector<GlobalTensorOp> tensors(module.getOps<GlobalTensorOp>());
    for (GlobalTensorOp tensor : tensors)
      llvm::append_range(handles, bound.argumentsOf(tensor));
    llvm::SetVector<Value> aliases = lowering.flow.reach(handles);
    if (failed(lowering.checkIsOnlyPassedOn(aliases.getArrayRef())))
      return failure();
    for (GlobalTensorOp tensor : tensors) {
      if (tensor.getIsMutable())
        lowering.declare(tensor).setIsMutable(true);
      tensor.erase();
    }
    return prepare::eraseCarried(aliases.getArrayRef());
  }
};

struct LowerVariableOpsToMlProgram
    : impl::LowerVariableOpsToMlProgramBase<LowerVariableOpsToMlProgram> {
  using Base::Base;

  void runOnOperation() override {
    Lowering lowering(getOperation(), "vars.");
    SmallVector<Value> lowered;
    for (auto [access, origin] : lowering.accesses) {
      if (!origin)
        continue;
      if (GlobalTensorOp tensor = lowering.findTensor(origin))
        Lowering::replace(access, lowering.declare(tensor));
      else if (auto handle = origin.getDefiningOp<tf::VarHandleOp>();
               handle && getContentsType(origin))
        Lowering::replace(access,
                          lowering.declare(tf::getVariableSymbol(handle), getContentsType(origin),
                                           zerosLike(getContentsType(origin)), handle.getLoc()));
      else
        continue;
      lowered.push_back(origin);
    }
    if (failed(lowering.checkIsOnlyPassedOn(lowering.flow.reach(lowered).getArrayRef())))
      signalPassFailure();
  }

  /// Null if `type` does not say how many.
  Attribute zerosLike(TensorType type) {
    return type.hasStaticShape() ? Builder(&getContext()).getZeroAttr(type) : nullptr;
  }
};

} // namespace

} // namespace skerry::compat
