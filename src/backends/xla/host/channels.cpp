#include "backends/xla/host/channels.h"

#include "backends/xla/clustering/op_group.h"
#include "backends/xla/devices/program.h"
#include "backends/xla/host/host_ops.h"
#include "dialects/tf/control_flow.h"
#include "rewrite/match.h"

#include <mlir/IR/IRMapping.h>

namespace skerry::xla {

using namespace tf;
using namespace tf_device;

static NamedAttrList transferAttrs(const HostEnd &end, Builder &builder, const Twine &key) {
  NamedAttrList attrs;
  attrs.set("key", builder.getStringAttr(key));
  attrs.set("device_type", builder.getStringAttr(end.deviceType));
  attrs.set("_xla_has_host_transfer", builder.getBoolAttr(true));
  if (!end.ordinal)
    attrs.set("device_ordinal", builder.getI64IntegerAttr(end.fixedOrdinal));
  return attrs;
}

ValueRange HostEnd::receive(OpBuilder &builder, Location location, TypeRange types,
                            const Twine &key) const {
  NamedAttrList attrs = transferAttrs(*this, builder, key);
  if (ordinal)
    return create<_XlaRecvAtHostV2Op>(builder, location, types, {programKey, ordinal}, attrs)
        ->getResults();
  return create<_XlaRecvAtHostOp>(builder, location, types, programKey, attrs)->getResults();
}

void HostEnd::send(OpBuilder &builder, Location location, ValueRange values,
                   const Twine &key) const {
  NamedAttrList attrs = transferAttrs(*this, builder, key);
  SmallVector<Value> operands(values);
  operands.push_back(programKey);
  if (!ordinal) {
    create<_XlaSendFromHostOp>(builder, location, {}, operands, attrs);
    return;
  }
  operands.push_back(ordinal);
  create<_XlaSendFromHostV2Op>(builder, location, {}, operands, attrs);
}

static bool hasDynamicShape(Value value) { return !hasStaticShape(value); }
static bool hasDynamicResult(Operation *op) {
  return llvm::any_of(op->getResults(), hasDynamicShape);
}

/// A copy of `group` as a function, from which the device's compiler infers the shapes of
/// `outputs`.
static std::string serializeShapeFunction(ArrayRef<Operation *> group, ValueRange inputs,
                                          ValueRange outputs) {
  Location location = group.back()->getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(location.getContext()));
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = FuncOp::create(builder, location, "host_func",
                                 builder.getFunctionType(inputs.getTypes(), outputs.getTypes()));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  IRMapping copies;
  copies.map(inputs, function.getArguments());
  for (Operation *op : group)
    builder.clone(*op, copies);
  func::ReturnOp::create(builder, location, llvm::map_to_vector(outputs, [&](Value value) {
                           return copies.lookup(value);
                         }));
  return serializeModule(*module);
}

/// The type of one core's share of `value`, which `op` takes or gives.
static FailureOr<Type> findShardType(Operation *op, Value value, int64_t cores) {
  std::optional<Shape> shape = findShape(value);
  if (!shape || shape->empty() || !isStatic(*shape) || shape->front() % cores != 0)
    return op->emitOpError(
        formatted("is mapped over {0} cores, which cannot share a {1}\n"
                  "Give it tensors of a known shape, whose first size {0} divides.",
                  cores, describeType(value.getType())));
  shape->front() /= cores;
  return Type(cast<ShapedType>(value.getType()).clone(*shape));
}

bool HostSplitter::isOnDevice(Operation *op) { return cluster->isAncestor(op) && !runsOnHost(op); }

bool HostSplitter::isOnDevice(Value value) {
  return isOnDevice(isa<OpResult>(value) ? value.getDefiningOp()
                                         : value.getParentBlock()->getParentOp());
}

/// Whether the device must have the operands of `user`: to run it, or to infer its results' shapes.
bool HostSplitter::needsOnDevice(Operation *user) {
  if (user == cluster.getBody()->getTerminator())
    return coresToMap != 0; // the host can return a whole value itself
  return isOnDevice(user) || (isMarkedForHost(user) && hasDynamicResult(user));
}

LogicalResult HostSplitter::split(Block &host) {
  SmallVector<Operation *> controlFlow; // from the inside out
  cluster.walk([&](Operation *op) {
    if (op != cluster && op->getNumRegions() > 0 && !runsOnHost(op))
      controlFlow.push_back(op);
  });
  for (Operation *op : controlFlow)
    if (failed(mirrorControlFlow(op)))
      return failure();
  return moveOps(*cluster.getBody(), host);
}

/// If `op` holds marked ops, moves them into a marked twin that takes the same path.
LogicalResult HostSplitter::mirrorControlFlow(Operation *op) {
  if (llvm::none_of(op->getRegions(), [](Region &region) {
        return llvm::any_of(llvm::make_pointer_range(region.getOps()), isMarkedForHost);
      }))
    return success();
  if (!isControlFlow(op))
    return op->emitOpError("holds ops for the host, which cannot follow it\nMark it as a whole.");

  OpBuilder builder(op);
  Location location = op->getLoc();
  op->setAttr("is_stateless", builder.getBoolAttr(false));
  Operation *twin =
      createControlFlow(builder, location, TableOp(op).getSpec(), {},
                        isLoop(op) ? ValueRange() : op->getOperands(), op->getNumRegions());
  for (NamedAttribute attr : op->getAttrDictionary())
    twin->setAttr(attr.getName(), attr.getValue());
  markForHost(twin, "control_flow");
  std::string key = isLoop(op) ? formatted("while_condition_channel_{0}", channels++) : "";
  for (auto [device, host] : llvm::zip(op->getRegions(), twin->getRegions())) {
    builder.setInsertionPointToEnd(&host.front());
    create<YieldOp>(builder, location, {}, {});
    if (failed(moveOps(device.front(), host.front())))
      return failure();
  }
  if (!isLoop(op))
    return success();

  Value condition = yieldOf(conditionOf(op))->getOperand(0);
  builder.setInsertionPoint(yieldOf(conditionOf(op)));
  create<XlaSendToHostOp>(builder, location, {}, condition, {{"key", builder.getStringAttr(key)}});
  builder.setInsertionPoint(yieldOf(conditionOf(twin)));
  yieldOf(conditionOf(twin))->setOperands(end.receive(builder, location, condition.getType(), key));
  return success();
}

/// Each op gets a round trip of its own, except that values of dynamic shapes stay on the host
/// within a chain of ops that the device takes nothing from.
LogicalResult HostSplitter::moveOps(Block &device, Block &host) {
  auto continues = [&](ArrayRef<Operation *> group, Operation *op) {
    Operation *last = group.back();
    return llvm::none_of(last->getUsers(), [&](Operation *user) { return isOnDevice(user); }) &&
           llvm::any_of(op->getOperands(), [&](Value operand) {
             return operand.getDefiningOp() == last && hasDynamicShape(operand);
           });
  };
  SmallVector<SmallVector<Operation *>> groups;
  for (Operation &op : device)
    if (isMarkedForHost(&op))
      (!groups.empty() && continues(groups.back(), &op) ? groups.back() : groups.emplace_back())
          .push_back(&op);
  return success(llvm::all_of(
      groups, [&](ArrayRef<Operation *> group) { return succeeded(moveGroup(group, host)); }));
}

LogicalResult HostSplitter::moveGroup(ArrayRef<Operation *> group, Block &host) {
  Operation *last = group.back();
  Block &device = *last->getBlock();
  llvm::SmallPtrSet<Operation *, 4> members(llvm::from_range, group);
  auto isMember = [&](Operation *user) {
    return members.contains(device.findAncestorOpInBlock(*user));
  };
  auto takesFromDevice = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return !isMember(user) && needsOnDevice(user) &&
           (isOnDevice(user) || isTransferable(use.get().getType()));
  };

  SmallVector<Value> outputs;
  for (Operation *op : group)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUses(), takesFromDevice))
        outputs.push_back(result);
  bool needsShapes = llvm::any_of(outputs, hasDynamicShape);
  llvm::SetVector<Value> used = findInputs(group);
  SmallVector<Value> inputs(llvm::make_filter_range(used, [&](Value value) {
    return isOnDevice(value) || (needsShapes && isTransferable(value.getType()) &&
                                 !host.getParent()->isAncestor(value.getParentRegion()));
  }));
  for (Value value : llvm::concat<Value>(inputs, outputs))
    if (!isTransferable(value.getType()))
      return last->emitOpError(
          formatted("runs on the host, and a {0} cannot pass between there and "
                    "the device\nMark all ops on that value with '{1}'.",
                    describeType(value.getType()), kOutsideCompilation));

  OpBuilder builder(host.getTerminator());
  if (inputs.empty() && outputs.empty()) {
    for (Operation *op : group)
      op->moveBefore(host.getTerminator());
    return success();
  }

  bool isPredicate =
      isBranching(last) && outputs.empty() && llvm::equal(inputs, last->getOperands());
  std::string there = formatted(
      isPredicate ? "if_predicate_channel_{0}" : "host_compute_channel_{0}_args", channels);
  std::string back = formatted("host_compute_channel_{0}_retvals", channels++);
  NamedAttrList attrs;
  attrs.set("send_key", builder.getStringAttr(there));
  attrs.set("recv_key", builder.getStringAttr(back));
  attrs.set("host_mlir_module",
            builder.getStringAttr(needsShapes && inputs.size() == used.size()
                                      ? serializeShapeFunction(group, inputs, outputs)
                                      : ""));
  FailureOr<SmallVector<Value>> answers = callHost(group, inputs, outputs, attrs);
  if (failed(answers))
    return failure();
  for (auto [output, answer] : llvm::zip(outputs, *answers))
    output.replaceUsesWithIf(answer, takesFromDevice);

  // Later ops for the host in this block share what has been received.
  auto takesFromHost = [&](OpOperand &use) {
    Operation *user = device.findAncestorOpInBlock(*use.getOwner());
    return members.contains(user) || (user && isMarkedForHost(user) && !hasDynamicResult(user));
  };
  if (!inputs.empty())
    for (auto [input, received] : llvm::zip(
             inputs, end.receive(builder, last->getLoc(), ValueRange(inputs).getTypes(), there)))
      input.replaceUsesWithIf(received, takesFromHost);
  for (Operation *op : group)
    op->moveBefore(host.getTerminator());
  if (!outputs.empty())
    end.send(builder, last->getLoc(), outputs, back);
  return success();
}

/// Creates the device's side of a round trip, and returns what it has for `outputs`.
FailureOr<SmallVector<Value>> HostSplitter::callHost(ArrayRef<Operation *> group, ValueRange inputs,
                                                     ValueRange outputs, NamedAttrList attrs) {
  Operation *op = group.back();
  OpBuilder builder(op);
  Location location = op->getLoc();
  if (coresToMap)
    attrs.set("manual_sharding", builder.getBoolAttr(true));
  if (!coresToMap || inputs.empty())
    return SmallVector<Value>(
        create<_XlaHostComputeMlirOp>(builder, location, outputs.getTypes(), inputs, attrs)
            ->getResults());

  SmallVector<Type> shardTypes;
  for (Value value : llvm::concat<Value>(inputs, outputs)) {
    FailureOr<Type> type = findShardType(op, value, coresToMap);
    if (failed(type))
      return failure();
    shardTypes.push_back(*type);
  }
  auto shardings = llvm::map_to_vector(inputs, [](Value input) {
    return input.getDefiningOp() ? input.getDefiningOp()->getAttr(kXlaSharding) : nullptr;
  });
  if (!shardings.front() || !llvm::all_equal(shardings))
    return op->emitOpError("is mapped over the cores, but its operands have no common sharding\n"
                           "Pass each through an XlaSharding with the same one.");

  NamedAttrList conversion;
  conversion.set("manual_sharding", shardings.front());
  conversion.set("dim", builder.getI64IntegerAttr(-1));
  conversion.set("unspecified_dims", builder.getArrayAttr({}));
  SmallVector<Value> shards, answers;
  for (auto [input, type] : llvm::zip(inputs, shardTypes))
    shards.push_back(
        create<XlaSpmdFullToShardShapeOp>(builder, location, type, input, conversion).getResult());
  auto call = create<_XlaHostComputeMlirOp>(
      builder, location, ArrayRef(shardTypes).drop_front(inputs.size()), shards, attrs);
  for (auto [output, shard] : llvm::zip(outputs, call->getResults())) {
    conversion.set("full_shape", tf_type::ShapeAttr::get(op->getContext(), findShape(output)));
    answers.push_back(
        create<XlaSpmdShardToFullShapeOp>(builder, location, output.getType(), shard, conversion)
            .getResult());
  }
  return answers;
}

} // namespace skerry::xla
