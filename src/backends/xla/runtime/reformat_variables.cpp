// Lets a program keep mirrored variables in a format of its choice for as long as a loop runs it.
#include "backends/xla/devices/program.h"
#include "backends/xla/passes.h"
#include "backends/xla/runtime/compile_metadata.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"

#include <llvm/Support/xxhash.h>

namespace skerry::xla {

#define GEN_PASS_DEF_TPUVARIABLEREFORMATTING
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// A variable that the loop only uses as the `operand` of its execute.
struct Variable {
  unsigned operand;
  int64_t result;
  BlockArgument argument; // of the replicate
};

/// A training loop: each step runs one program on all replicas.
struct Loop {
  Operation *op;
  ReplicateOp replicate;
  TPUExecuteAndUpdateVariablesOp execute;
  LaunchOp launch;
  ArrayAttr devices;
};

std::optional<Loop> matchLoop(WhileRegionOp op) {
  auto replicates = bodyOf(op).getOps<ReplicateOp>();
  if (!llvm::hasSingleElement(replicates))
    return std::nullopt;
  ReplicateOp replicate = *replicates.begin();
  SmallVector<TPUExecuteAndUpdateVariablesOp> executes;
  replicate.walk([&](TPUExecuteAndUpdateVariablesOp execute) { executes.push_back(execute); });
  auto launch =
      executes.size() == 1 ? dyn_cast<LaunchOp>(executes.front()->getParentOp()) : nullptr;
  ArrayAttr devices = launch ? findAliasedDevices(replicate, launch.getDevice()) : nullptr;
  if (!devices || !findCompile(executes.front()))
    return std::nullopt;
  return Loop{op, replicate, executes.front(), launch, devices};
}

/// Whether nothing in the loop but `use` could see the variable in another format.
bool isPrivate(OpOperand &use, const Loop &loop) {
  return !loop.op->isAncestor(use.get().getParentBlock()->getParentOp()) &&
         llvm::all_of(use.get().getUses(), [&](OpOperand &other) {
           return &other == &use || !loop.op->isAncestor(other.getOwner());
         });
}

SmallVector<Variable> findVariables(Loop loop) {
  DenseSet<Value> mirrored = findMirroredVariables(loop.replicate);
  SmallVector<Variable> variables;
  for (auto [operand, result] : llvm::zip(loop.execute.getDeviceVarReadsIndices(),
                                          loop.execute.getDeviceVarUpdatesIndices())) {
    if (result < 0 || operand < 0 || operand >= loop.execute->getNumOperands())
      continue;
    Value handle = loop.execute.getOperand(operand);
    while (handle.hasOneUse() && handle.getDefiningOp<IdentityOp>())
      handle = handle.getDefiningOp()->getOperand(0);
    if (!handle.hasOneUse() || findReplicateOf(handle) != loop.replicate)
      continue;
    auto argument = cast<BlockArgument>(handle);
    if (mirrored.contains(argument) &&
        llvm::all_of(loop.replicate.getOperandsFor(argument),
                     [&](OpOperand &use) { return isPrivate(use, loop); }))
      variables.push_back({static_cast<unsigned>(operand), result, argument});
  }
  return variables;
}

/// For each replica, a variable that says which format its variables are in.
ReplicatedInput createFormatStates(const Loop &loop, uint64_t id) {
  OpBuilder builder(loop.op);
  ReplicatedInput states{{}, makeResourceType(programKeyType(builder.getContext()).clone({2}))};
  for (auto [replica, device] : llvm::enumerate(loop.devices)) {
    StringAttr name = builder.getStringAttr(formatted("VariablesFormatState{0}_{1}", id, replica));
    states.values.push_back(
        create<VarHandleOp>(
            builder, loop.op->getLoc(), states.type, {},
            {{"container", builder.getStringAttr("")}, {"shared_name", name}, {"device", device}})
            .getResult());
  }
  return states;
}

void createReshard(OpBuilder &builder, Loop loop, SmallVector<Value> handles, Value format,
                   Value state) {
  handles.append({format, state});
  wrapInLaunch(create<TPUReshardVariablesOp>(builder, loop.op->getLoc(), {}, handles),
               loop.launch.getDevice());
}

/// After the loop, puts the variables back into the format that all other ops expect.
void restoreFormat(Loop loop, ArrayRef<Variable> variables, const ReplicatedInput &states) {
  SmallVector<ReplicatedInput> replicated;
  SmallVector<Value> packed;
  for (const Variable &variable : variables) {
    auto handles = llvm::map_to_vector(loop.replicate.getOperandsFor(variable.argument),
                                       [](OpOperand &use) { return use.get(); });
    if (loop.replicate.isPacked(variable.argument))
      packed.push_back(handles.front());
    else
      replicated.push_back({handles, variable.argument.getType()});
  }
  size_t statePosition = replicated.size();
  replicated.push_back(states);

  OpBuilder builder(loop.op->getContext());
  builder.setInsertionPointAfter(loop.op);
  Location location = loop.op->getLoc();
  Value plain = createConstant(
      builder, location,
      DenseElementsAttr::get(programKeyType(builder.getContext()), ArrayRef<StringRef>("")));
  ReplicateOp replicate =
      createReplicate(builder, location, loop.replicate.getN(), replicated, packed, {});
  replicate.setDevicesAttr(loop.replicate.getDevicesAttr());
  SmallVector<Value> handles(blockOf(replicate).getArguments());
  Value state = handles[statePosition];
  handles.erase(handles.begin() + statePosition);
  builder.setInsertionPointToEnd(&blockOf(replicate));
  createReshard(builder, loop, handles, plain, state);
  tf_device::ReturnOp::create(builder, location);
}

LogicalResult reformat(Loop loop, unsigned number) {
  SmallVector<Variable> variables = findVariables(loop);
  if (variables.empty())
    return success();
  Operation *compile = findCompile(loop.execute);
  if (failed(editMetadata(compile, [&](proto::CompileMetadata &metadata) {
        auto arguments = findArguments(loop.execute, metadata);
        for (const Variable &variable : variables)
          if (variable.operand < arguments.size()) {
            arguments[variable.operand]->set_enable_xla_sharding(
                proto::CompileMetadata::Arg::ALLOWED);
            arguments[variable.operand]->set_retval_index_for_sharding(
                static_cast<int32_t>(variable.result));
          }
      })))
    return failure();

  // Graphs that share a device must not share a state, so its name depends on the program.
  ReplicatedInput states =
      createFormatStates(loop, llvm::xxh3_64bits(findString(compile, "mlir_module")) + number);
  restoreFormat(loop, variables, states);
  Value state = appendReplicatedInputs(loop.replicate, states).front();
  OpBuilder builder(loop.launch);
  auto handles = llvm::map_to_vector(variables, [&](const Variable &variable) {
    return loop.execute.getOperand(variable.operand);
  });
  createReshard(builder, loop, handles, loop.execute.getKey(), state);
  return success();
}

struct TpuVariableReformatting : impl::TpuVariableReformattingBase<TpuVariableReformatting> {
  using Base::Base;

  void runOnOperation() override {
    unsigned count = 0;
    getOperation().walk([&](WhileRegionOp op) {
      if (std::optional<Loop> loop = matchLoop(op); loop && failed(reformat(*loop, count++)))
        signalPassFailure();
    });
  }
};

} // namespace

} // namespace skerry::xla
