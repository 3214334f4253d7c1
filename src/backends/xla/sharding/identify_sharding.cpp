// Determines the sharding of each input and output of a TPU cluster, from the partitioning ops
// around it and the annotations inside it.
#include "backends/xla/devices/placement.h"
#include "backends/xla/devices/sharding.h"
#include "backends/xla/passes.h"
#include "backends/xla/sharding/annotations.h"
#include "dialects/diagnostics.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"
#include "rewrite/annotate.h"

namespace skerry::xla {

#define GEN_PASS_DEF_TPUSHARDINGIDENTIFICATION
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// The op that puts `value`, or the variable that it is read from, together from each core's part.
Operation *findPartitionedInput(Value value) {
  if (auto read = value.getDefiningOp<ReadVariableOp>())
    value = read.getResource();
  if (ReplicateOp replicate = findReplicateOf(value))
    value = replicate.getReplicaOperand(cast<BlockArgument>(value), 0);
  return value.getDefiningOp<TPUPartitionedInputV2Op>();
}

/// The op that takes `value`, or the variable that it is written to, apart into each core's part.
Operation *findPartitionedOutput(Value value) {
  Operation *user = findOnlyUser(value);
  if (auto assign = dyn_cast_if_present<AssignVariableOp>(user))
    return findPartitionedInput(assign.getResource());
  return isa_and_present<TPUPartitionedOutputV2Op>(user) ? user : nullptr;
}

std::optional<Sharding> tryRead(Attribute text) {
  return text ? llvm::expectedToOptional(Sharding::parse(cast<StringAttr>(text))) : std::nullopt;
}

/// Whether a tensor of `type` has all the axes that `text` gives tiles for.
bool fitsRank(Attribute text, Type type) {
  std::optional<Sharding> sharding = tryRead(text);
  auto ranked = dyn_cast<RankedTensorType>(type);
  return !sharding || !ranked || std::ssize(sharding->tiles) <= ranked.getRank();
}

bool isMaximal(Attribute text) {
  std::optional<Sharding> sharding = tryRead(text);
  return sharding && sharding->isMaximal();
}

auto allOf(Signature &signature) {
  return llvm::concat<Attribute>(signature.inputs, signature.outputs);
}

/// The shardings that the host's layout of the operands and results dictates.
FailureOr<Signature> readPartitioners(ClusterFuncOp cluster) {
  Signature signature;
  auto read = [](Value value, Operation *partitioner, SmallVector<Attribute> &shardings) {
    shardings.push_back(partitioner ? annotationOf(partitioner) : nullptr);
    if (!partitioner || fitsRank(shardings.back(), value.getType()))
      return success();
    return LogicalResult(
        partitioner->emitOpError("has a sharding of a higher rank than its tensor\n"
                                 "Give one number of tiles for each axis."));
  };
  for (Value operand : cluster->getOperands())
    if (failed(read(operand, findPartitionedInput(operand), signature.inputs)))
      return failure();
  for (Value result : cluster->getResults())
    if (failed(read(result, findPartitionedOutput(result), signature.outputs)))
      return failure();
  return signature;
}

/// An argument and the result that reuses its buffer have one layout.
void shareAmongAliases(Signature &signature, FuncOp function) {
  for (auto [index, input] : llvm::enumerate(signature.inputs)) {
    auto alias = function.getArgAttrOfType<IntegerAttr>(index, kAliasingOutput);
    if (!alias || alias.getValue().uge(signature.outputs.size()))
      continue;
    Attribute &output = signature.outputs[alias.getValue().getZExtValue()];
    input = input ? input : output;
    output = output ? output : input;
  }
}

Error identify(ClusterFuncOp cluster, Signature partitioned, SymbolTableCollection &symbols) {
  SKERRY_TRY(countCores(cluster));
  auto function = symbols.lookupNearestSymbolFrom<FuncOp>(cluster, cluster.getFuncAttr());
  if (function.isExternal())
    return fail("the cluster's function has no body\nDefine it.");
  Signature signature = SKERRY_TRY(findAnnotations(function, symbols));
  for (auto [sharding, dictated] : llvm::zip(allOf(signature), allOf(partitioned)))
    sharding = dictated ? dictated : sharding;
  shareAmongAliases(signature, function);

  // One program for all cores cannot have a value on one core only. Without SPMD each core gets a
  // program of its own, and XLA moves the values to where the annotations inside want them.
  bool usesSpmd = isSet(cluster, kUseSpmd);
  if ((usesSpmd && llvm::any_of(allOf(signature), isMaximal)) ||
      !llvm::all_of_zip(signature.inputs, function.getArgumentTypes(), fitsRank) ||
      !llvm::all_of_zip(signature.outputs, function.getResultTypes(), fitsRank)) {
    usesSpmd = false;
    signature = partitioned;
    shareAmongAliases(signature, function);
  }

  Builder builder(cluster);
  StringAttr otherwise = builder.getStringAttr(usesSpmd ? "" : Sharding::onCore(0));
  for (Attribute &sharding : allOf(signature))
    sharding = sharding ? sharding : otherwise;
  annotateArguments(function, kShardingAttr, signature.inputs);
  annotateResults(function, kShardingAttr, signature.outputs);
  cluster->setAttr(kInputShardings, builder.getArrayAttr(signature.inputs));
  cluster->setAttr(kOutputShardings, builder.getArrayAttr(signature.outputs));
  cluster->setAttr(kUseSpmd, builder.getBoolAttr(usesSpmd));
  return Error::success();
}

struct TpuShardingIdentification : impl::TpuShardingIdentificationBase<TpuShardingIdentification> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    getOperation().walk([&](ClusterFuncOp cluster) {
      FailureOr<Signature> partitioned = readPartitioners(cluster);
      if (failed(partitioned))
        return signalPassFailure();
      if (Error error = identify(cluster, std::move(*partitioned), symbols)) {
        (void)report(cluster, std::move(error));
        signalPassFailure();
      }
    });
  }
};

} // namespace

} // namespace skerry::xla
