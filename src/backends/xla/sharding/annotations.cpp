#include "backends/xla/sharding/annotations.h"

#include "analysis/call_sites.h"
#include "backends/xla/devices/sharding.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/device_name.h"
#include "support/text.h"

namespace skerry::xla {

using namespace tf;
using namespace tf_device;

StringAttr annotationOf(Operation *op) {
  auto newer = op->getAttrOfType<StringAttr>("_XlaShardingV2");
  return newer ? newer : op->getAttrOfType<StringAttr>(kXlaSharding);
}

/// The annotation of `op`, or the sharding that its placement on a core implies.
static Expected<StringAttr> readSharding(Operation *op) {
  StringAttr annotation = annotationOf(op);
  if (auto older = op->getAttrOfType<StringAttr>(kXlaSharding); older && older != annotation) {
    Sharding first = SKERRY_TRY(Sharding::parse(older)),
             second = SKERRY_TRY(Sharding::parse(annotation));
    if (!first.isEquivalent(second))
      return fail("an op has both the shardings {0} and {1}\nMake them agree.", quote(older),
                  quote(annotation));
  }
  if (std::optional<int64_t> core = findLogicalCore(deviceOf(op)); core && !annotation)
    return StringAttr::get(op->getContext(), Sharding::onCore(*core));
  return annotation || !isa<XlaShardingOp>(op) ? annotation
                                               : op->getAttrOfType<StringAttr>("sharding");
}

/// Whether the result of the op is laid out like `operand`.
static bool keepsLayout(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (isa<IdentityOp, CastOp, ReadVariableOp>(op))
    return true;
  const OpSpec *spec = OpSpec::of(op->getName());
  if (!spec || !spec->has(OpSpec::Elementwise) || op->getNumResults() != 1)
    return false;
  std::optional<Shape> from = findShape(operand.get()), to = findShape(op->getResult(0));
  return op->getNumOperands() == 1 || from == to ||
         (from && to && !from->empty() && ArrayRef(*to).take_back(from->size()) == ArrayRef(*from));
}

static FuncOp findCallee(Operation *op, SymbolTableCollection &symbols) {
  auto call = dyn_cast<CallOpInterface>(op);
  auto name = call ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) : nullptr;
  auto callee = name ? symbols.lookupNearestSymbolFrom<FuncOp>(op, name) : nullptr;
  return callee && !callee.isExternal() ? callee : nullptr;
}

namespace {

/// Spreads shardings along edges, so that each value gets the nearest one.
class Flow {
public:
  void connect(Value from, Value to) { edges[from].push_back(to); }
  void seed(Value value, Attribute sharding) { found.insert({value, sharding}); }

  SmallVector<Attribute> shardingsOf(ValueRange values) {
    for (size_t next = 0; next < found.size(); ++next) {
      auto [value, sharding] = *(found.begin() + static_cast<ptrdiff_t>(next));
      for (Value neighbour : edges.lookup(value))
        seed(neighbour, sharding);
    }
    return llvm::map_to_vector(values, [&](Value value) { return found.lookup(value); });
  }

private:
  DenseMap<Value, SmallVector<Value, 2>> edges;
  llvm::MapVector<Value, Attribute> found;
};

/// One flow runs against the data, towards the arguments, and one with it.
struct Flows {
  Flow up, down;

  void connectAll(ValueRange operands, ValueRange arguments, ValueRange yielded,
                  ValueRange results) {
    for (auto [operand, argument] : llvm::zip(operands, arguments))
      up.connect(argument, operand);
    for (auto [value, result] : llvm::zip(yielded, results))
      down.connect(value, result);
  }

  Error add(Operation *op, SymbolTableCollection &symbols) {
    if (StringAttr sharding = SKERRY_TRY(readSharding(op))) {
      for (Value result : op->getResults())
        down.seed(result, sharding);
      // Another op's annotation describes its result, which may be laid out differently.
      if (isa<XlaShardingOp>(op) || findLogicalCore(deviceOf(op)))
        for (Value operand : op->getOperands())
          up.seed(operand, sharding);
    }
    if (isLoop(op)) {
      connectAll(op->getOperands(), conditionOf(op).getArguments(), {}, {});
      connectAll(op->getOperands(), bodyOf(op).getArguments(), yieldOf(bodyOf(op))->getOperands(),
                 op->getResults());
    } else if (FuncOp callee = findCallee(op, symbols)) {
      connectAll(op->getOperands(), callee.getArguments(), callee.front().back().getOperands(),
                 op->getResults());
    }
    for (OpOperand &operand : op->getOpOperands())
      if (keepsLayout(operand)) {
        up.connect(op->getResult(0), operand.get());
        down.connect(operand.get(), op->getResult(0));
      }
    return Error::success();
  }
};

} // namespace

Expected<Signature> findAnnotations(FuncOp function, SymbolTableCollection &symbols) {
  SmallVector<Operation *> ops;
  auto collect = [&](Operation *op) { ops.push_back(op); };
  function.walk(collect);
  for (FuncOp callee : findReachedFunctions(function.getOperation(), symbols))
    callee.walk(collect);
  Flows flows;
  for (Operation *op : ops)
    SKERRY_TRY(flows.add(op, symbols));
  return Signature{flows.up.shardingsOf(function.getArguments()),
                   flows.down.shardingsOf(function.front().back().getOperands())};
}

} // namespace skerry::xla
