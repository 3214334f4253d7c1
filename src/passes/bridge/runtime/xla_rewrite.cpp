#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/ops.h"
#include "passes/bridge/passes.h"

namespace skerry::bridge {

#define GEN_PASS_DEF_XLAREWRITE
#include "passes/bridge/passes.h.inc"

namespace {

using namespace tf_device;

bool isHandle(Value value) { return toDType(value.getType()) == DType::Resource; }

void moveHandlesLast(FuncOp function) {
  SmallVector<unsigned> handles;
  for (BlockArgument argument : function.getArguments())
    if (isHandle(argument))
      handles.push_back(argument.getArgNumber());
  llvm::BitVector moved(function.getNumArguments() + handles.size());
  for (unsigned index : handles) {
    BlockArgument old = function.getArgument(index);
    (void)function.insertArgument(function.getNumArguments(), old.getType(),
                                  function.getArgAttrDict(index), old.getLoc());
    old.replaceAllUsesWith(function.getArguments().back());
    moved.set(index);
  }
  (void)function.eraseArguments(moved);
}

struct XlaRewrite : impl::XlaRewriteBase<XlaRewrite> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    getOperation().walk([&](ClusterFuncOp cluster) {
      auto function = symbols.lookup<FuncOp>(cluster.getFunc());
      if (function.isExternal()) {
        cluster.emitOpError("names a function that has no body\nDefine it.");
        return signalPassFailure();
      }
      // `XlaLaunch` takes its variables after the other operands.
      moveHandlesLast(function);
      auto operands = llvm::filter_to_vector(cluster->getOperands(), std::not_fn(isHandle));
      auto values = static_cast<int32_t>(operands.size());
      llvm::append_range(operands, llvm::make_filter_range(cluster->getOperands(), isHandle));
      OpBuilder builder(cluster);
      auto segments =
          builder.getDenseI32ArrayAttr({0, values, static_cast<int32_t>(operands.size()) - values});
      auto launch = tf::create<tf::XlaLaunchOp>(
          builder, cluster.getLoc(), cluster->getResultTypes(), operands,
          {{"function", cluster.getFuncAttr()}, {"operandSegmentSizes", segments}});
      if (!deviceOf(cluster).empty())
        setDevice(launch, deviceOf(cluster));
      cluster->replaceAllUsesWith(launch);
      cluster.erase();
    });
  }
};

} // namespace

} // namespace skerry::bridge
