// Replaces each `tf_device.cluster_func` by an `XlaLaunch`, which runs it on a CPU or a GPU.
#include "analysis/resource_aliases.h"
#include "backends/xla/passes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/ops.h"

namespace skerry::xla {

#define GEN_PASS_DEF_XLAREWRITE
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

void moveHandlesLast(FuncOp function) {
  SmallVector<DictionaryAttr> before, after;
  function.getAllArgAttrs(before);
  Block &body = function.front();
  SmallVector<BlockArgument> old(body.getArguments());
  for (bool handles : {false, true})
    for (auto [argument, attrs] : llvm::zip(old, before))
      if (isResource(argument) == handles) {
        argument.replaceAllUsesWith(body.addArgument(argument.getType(), argument.getLoc()));
        after.push_back(attrs);
      }
  body.eraseArguments(0, old.size());
  function.setType(
      FunctionType::get(function.getContext(), body.getArgumentTypes(), function.getResultTypes()));
  function.setAllArgAttrs(after);
}

struct XlaRewrite : impl::XlaRewriteBase<XlaRewrite> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SymbolTableCollection tables;
    SymbolUserMap users(tables, getOperation());
    DenseSet<Operation *> called; // by other ops, which rely on the order of the arguments
    for (auto function : getOperation().getOps<FuncOp>())
      if (!llvm::all_of(users.getUsers(function), llvm::IsaPred<ClusterFuncOp>))
        called.insert(function);
    getOperation().walk([&](ClusterFuncOp cluster) {
      auto function = symbols.lookup<FuncOp>(cluster.getFunc());
      if (function.isExternal()) {
        cluster.emitOpError("names a function that has no body\nDefine it.");
        return signalPassFailure();
      }
      // `XlaLaunch` takes its variables after the other operands.
      if (called.contains(function) &&
          !std::ranges::is_partitioned(function.getArguments(), std::not_fn(isResource))) {
        function = function.clone();
        function.setPrivate();
        cluster.setFunc(
            symbols.insert(function, cluster->getParentOfType<FuncOp>()->getIterator()));
      }
      moveHandlesLast(function);
      auto operands = llvm::filter_to_vector(cluster->getOperands(), std::not_fn(isResource));
      auto values = static_cast<int32_t>(operands.size());
      llvm::append_range(operands, llvm::make_filter_range(cluster->getOperands(), isResource));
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

} // namespace skerry::xla
