// Clusters for CPUs and GPUs: the calls of functions with `jit_compile=True`.
#include "analysis/call_sites.h"
#include "backends/xla/passes.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_XLACLUSTERFORMATION
#define GEN_PASS_DEF_XLAVALIDATEINPUTS
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_device;

bool isEntry(FuncOp function) {
  return function->hasAttr("tf.entry_function") ||
         function->hasAttr("tf_saved_model.initializer_type");
}

bool isCompiledCall(Operation *op) {
  return isa<tf::PartitionedCallOp, tf::StatefulPartitionedCallOp>(op) &&
         op->hasAttr(kCompileDeviceType) && !op->hasAttr(kReplicationInfo);
}

void formCluster(Operation *call) {
  OpBuilder builder(call);
  ClusterOp cluster = wrapInCluster(builder, call);
  cluster->setAttr(kCompileDeviceType, call->getAttr(kCompileDeviceType));
  cluster->setAttr("allow_soft_placement", builder.getBoolAttr(true));
  if (auto callee = call->getAttrOfType<FlatSymbolRefAttr>("f"))
    cluster->setAttr(kOutlinedName, callee.getAttr());
  if (!deviceOf(call).empty())
    setDevice(cluster, deviceOf(call));
}

struct XlaClusterFormation : impl::XlaClusterFormationBase<XlaClusterFormation> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    llvm::SetVector<FuncOp> onHost;
    auto functions = getOperation().getOps<FuncOp>();
    onHost.insert_range(llvm::make_filter_range(functions, isEntry));
    if (onHost.empty())
      onHost.insert_range(
          llvm::make_filter_range(functions, [](FuncOp function) { return function.isPublic(); }));

    // What a compiled call calls is compiled with it, so only the outermost become clusters.
    for (size_t next = 0; next < onHost.size(); ++next) {
      FuncOp function = onHost[next];
      SmallVector<Operation *> calls;
      function.walk([&](Operation *op) {
        if (isCompiledCall(op))
          calls.push_back(op);
        else if (op->getNumRegions() == 0)
          onHost.insert_range(findNamedFunctions(op, symbols));
      });
      llvm::for_each(calls, formCluster);
      // The call of this function may carry a device for all its ops, which inlining would lose.
      if (!calls.empty() && !isEntry(function))
        function->setAttr("tf._noinline", BoolAttr::get(&getContext(), true));
    }
  }
};

struct XlaValidateInputs : impl::XlaValidateInputsBase<XlaValidateInputs> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      if (isEntry(function) && function->hasAttr(kCompileDeviceType)) {
        function.emitOpError("is an entry of the graph, and cannot be compiled as a whole\n"
                             "Mark a call of it instead.");
        signalPassFailure();
      }
      if (llvm::any_of(findNamedFunctions(function, symbols), isEntry)) {
        function.emitOpError(
            "calls an entry of the graph\nMove what both need into a function of its own.");
        signalPassFailure();
      }
    }
  }
};

} // namespace

} // namespace skerry::xla
