// Rewrites a TPU computation so that a GraphDef can hold it: argument shardings become ops, and
// host transfers get the tokens that order them.
#include "analysis/call_sites.h"
#include "backends/xla/devices/program.h"
#include "backends/xla/devices/sharding.h"
#include "backends/xla/host/channels.h"
#include "backends/xla/passes.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/attributes.h"
#include "rewrite/annotate.h"

#include <mlir/Parser/Parser.h>

namespace skerry::xla {

#define GEN_PASS_DEF_PREPARETPUCOMPUTATIONFOREXPORT
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// A GraphDef has no attributes on arguments, so an op has to carry the sharding.
void shardArguments(FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    auto sharding = function.getArgAttrOfType<StringAttr>(argument.getArgNumber(), kShardingAttr);

    if (!sharding || sharding.empty())
      continue;
    auto op = create<XlaShardingOp>(builder, function.getLoc(), argument.getType(), argument,
                                    {{"sharding", sharding}, {kXlaSharding, sharding}});
    argument.replaceAllUsesExcept(op.getResult(), op);
  }
  annotateArguments(function, kShardingAttr, SmallVector<Attribute>(function.getNumArguments()));
}

/// The shape function of `call`, with transfers in the place of its arguments and results.
FailureOr<FuncOp> importShapeFunction(_XlaHostComputeMlirOp call, SymbolTable &symbols) {
  auto module = parseSourceString<ModuleOp>(call.getHostMlirModule(), call->getContext());
  auto function = module ? module->lookupSymbol<FuncOp>("host_func") : nullptr;
  if (!function || function.isExternal())
    return call->emitOpError("has no function 'host_func' in 'host_mlir_module'\n"
                             "Leave the attribute empty if the results' shapes are known.");
  function->remove();
  symbols.insert(function, std::next(call->getParentOfType<FuncOp>()->getIterator()));

  auto builder = OpBuilder::atBlockBegin(&function.front());
  Location location = call->getLoc();
  auto anyKey = DenseElementsAttr::get(programKeyType(call->getContext()), ArrayRef<StringRef>(""));
  HostEnd end{createConstant(builder, location, anyKey), nullptr, 0, "TPU"};
  IRRewriter(builder).replaceAllUsesWith(
      function.getArguments(),
      end.receive(builder, location, function.getArgumentTypes(), call.getSendKey()));
  Operation *terminator = function.front().getTerminator();
  builder.setInsertionPoint(terminator);
  end.send(builder, location, terminator->getOperands(), call.getRecvKey());
  return function;
}

LogicalResult replaceHostCompute(_XlaHostComputeMlirOp call, SymbolTable &symbols) {
  OpBuilder builder(call);
  auto shapes = llvm::map_to_vector(call->getResults(), [&](Value result) -> Attribute {
    return tf_type::ShapeAttr::get(builder.getContext(), findShape(result));
  });
  auto compute =
      create<XlaHostComputeOp>(builder, call->getLoc(), call->getResultTypes(), call->getOperands(),
                               {{"ancestors", builder.getArrayAttr({})},
                                {"shapes", builder.getArrayAttr(shapes)},
                                {"key", builder.getStringAttr("")},
                                {"send_key", call->getAttr("send_key")},
                                {"recv_key", call->getAttr("recv_key")},
                                {"tpu_core", builder.getI64IntegerAttr(0)},
                                {"cost_estimate_ns", builder.getI64IntegerAttr(1'000'000)}});
  if (!call.getHostMlirModule().empty()) {
    FailureOr<FuncOp> function = importShapeFunction(call, symbols);
    if (failed(function))
      return failure();
    compute->setAttr("shape_inference_graph", SymbolRefAttr::get(*function));
  }
  call->replaceAllUsesWith(compute);
  call->erase();
  return success();
}

/// The ops that talk to the host, and those that hold or call such ops.
DenseSet<Operation *> findCommunicatingOps(ModuleOp module) {
  SymbolTableCollection symbols;
  SmallVector<Operation *> pending;
  DenseMap<Operation *, SmallVector<Operation *>> callers;
  module.walk([&](Operation *op) {
    if (isa<XlaHostComputeOp, XlaSendToHostOp, XlaRecvFromHostOp>(op))
      pending.push_back(op);
    else if (op->getNumRegions() == 0)
      for (FuncOp callee : findNamedFunctions(op, symbols))
        callers[callee].push_back(op);
  });
  DenseSet<Operation *> found;
  while (!pending.empty())
    if (Operation *op = pending.pop_back_val(); found.insert(op).second)
      llvm::append_range(pending,
                         isa<FuncOp>(op) ? callers.lookup(op) : SmallVector{op->getParentOp()});
  return found;
}

bool carriesTokens(Operation *op) {
  return isControlFlow(op) ||
         isa<XlaHostComputeOp, XlaSendToHostOp, XlaRecvFromHostOp, IfOp, CaseOp, WhileOp,
             PartitionedCallOp, StatefulPartitionedCallOp, LegacyCallOp, XlaCallModuleOp>(op);
}

struct PrepareTpuComputationForExport
    : impl::PrepareTpuComputationForExportBase<PrepareTpuComputationForExport> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (FuncOp function : llvm::to_vector(getOperation().getOps<FuncOp>())) {
      if (!function.isExternal())
        shardArguments(function);
      function.walk([&](Operation *op) {
        if (auto call = dyn_cast<_XlaHostComputeMlirOp>(op); call && !call.getManualSharding()) {
          if (failed(replaceHostCompute(call, symbols)))
            signalPassFailure();
        } else if (isa<XlaSendToHostOp, XlaRecvFromHostOp>(op)) {
          StringRef direction = isa<XlaSendToHostOp>(op) ? "_dtoh_0" : "_htod_0";
          op->setAttr("key", StringAttr::get(&getContext(), findString(op, "key") + direction));
        }
      });
    }
    chainTokens(findCommunicatingOps(getOperation()));
  }

  /// XLA orders transfers by tokens: each op names the one before it in its block.
  void chainTokens(const DenseSet<Operation *> &communicating) {
    Builder builder(&getContext());
    unsigned count = 0;
    getOperation().walk([&](Block *block) {
      StringAttr previous = builder.getStringAttr("_xla_token_arg_node");
      for (Operation &op : *block) {
        if (!communicating.contains(&op) || isa<FuncOp>(op))
          continue;
        if (!carriesTokens(&op)) {
          op.emitOpError("runs code that talks to the host, and cannot keep that in order\n"
                         "Call that code with a PartitionedCall.");
          signalPassFailure();
        }
        op.setAttr("_xla_token_input_nodes", builder.getArrayAttr(previous));
        previous = builder.getStringAttr("host_transfer_" + Twine(count++));
        op.setAttr("_xla_original_oc_node_name", previous);
      }
    });
  }
};

} // namespace

} // namespace skerry::xla
