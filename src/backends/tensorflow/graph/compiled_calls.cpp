// Calls that XLA compiles are inlined like any other, but some of their ops run on a CPU only if
// they are compiled. In a graph that is written for TensorFlow, each gets such a call again.
#include "backends/tensorflow/graph/passes.h"
#include "dialects/tf/ops.h"
#include "rewrite/outline.h"

namespace skerry::tensorflow {

#define GEN_PASS_DEF_NOTECOMPILEDCALLS
#define GEN_PASS_DEF_RESTORECOMPILEDCALLS
#include "backends/tensorflow/graph/passes.h.inc"

namespace {

using namespace tf;

constexpr llvm::StringLiteral kMustCompile = "_XlaMustCompile";
constexpr llvm::StringLiteral kHadCompiledCalls = "tf.had_compiled_calls";

bool needsXla(TableOp op) {
  Operation *kind = op.getOperation();
  if (isa<XlaSetDynamicDimensionSizeOp, XlaRemoveDynamicDimensionSizeOp, XlaSetBoundOp>(kind))
    return true;
  // TensorFlow's own CPU kernels slide a window only over images that have their channels last.
  return op.getSpec().findAttr("strides") && op.get<StringRef>("data_format").starts_with("NC");
}

struct NoteCompiledCalls : impl::NoteCompiledCallsBase<NoteCompiledCalls> {
  using Base::Base;

  void runOnOperation() override {
    if (llvm::hasSingleElement(getOperation().getOps<FuncOp>()))
      return;
    auto stopAtCompiledCall = [](Operation *op) {
      auto compiles = op->getAttrOfType<BoolAttr>(kMustCompile);
      return WalkResult(failure(compiles && compiles.getValue()));
    };
    if (getOperation().walk(stopAtCompiledCall).wasInterrupted())
      getOperation()->setAttr(kHadCompiledCalls, UnitAttr::get(&getContext()));
  }
};

struct RestoreCompiledCalls : impl::RestoreCompiledCallsBase<RestoreCompiledCalls> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!module->removeAttr(kHadCompiledCalls))
      return;
    SmallVector<Operation *> ops;
    module.walk([&](TableOp op) {
      if (needsXla(op))
        ops.push_back(op);
    });
    SymbolTable symbols(module);
    for (Operation *op : ops) {
      OpBuilder builder(op->getNextNode());
      Location location = op->getLoc();
      Outlined outlined = outlineOps(op, "compiled");
      outlined.function->setAttr(("tf." + kMustCompile).str(), builder.getBoolAttr(true));
      outlined.replaceOutputs(create<PartitionedCallOp>(
          builder, location, outlined.function.getResultTypes(), outlined.inputs,
          {{"f", FlatSymbolRefAttr::get(symbols.insert(outlined.function))},
           {kMustCompile, builder.getBoolAttr(true)}}));
    }
  }
};

} // namespace
} // namespace skerry::tensorflow
