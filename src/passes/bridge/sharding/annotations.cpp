#include "passes/bridge/sharding/annotations.h"

#include "dialects/tf/control_flow.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/device_name.h"
#include "passes/bridge/devices/sharding.h"
#include "support/text.h"

namespace skerry::bridge {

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

static FuncOp findCallee(Operation *op, const SymbolTable &symbols) {
  auto call = dyn_cast<CallOpInterface>(op);
  auto name = call ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) : nullptr;
  auto callee = name ? symbols.lookup<FuncOp>(name.getRootReference()) : nullptr;
  bool fits = callee && !callee.isExternal() && callee.getNumArguments() == op->getNumOperands() &&
              callee.getNumResults() == op->getNumResults();
  return fits ? callee : nullptr;
}

Expected<StringAttr> findShardingOfUses(Value value, const SymbolTable &symbols) {
  llvm::SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses()) {
      Operation *op = use.getOwner();
      unsigned index = use.getOperandNumber();
      // Another op's annotation describes its result, which may be laid out differently.
      if (isa<XlaShardingOp>(op) || findLogicalCore(deviceOf(op)))
        if (StringAttr sharding = SKERRY_TRY(readSharding(op)))
          return sharding;
      if (isLoop(op)) {
        for (Region &region : op->getRegions())
          reached.insert(region.getArgument(index));
      } else if (FuncOp callee = findCallee(op, symbols)) {
        reached.insert(callee.getArgument(index));
      } else if (keepsLayout(use)) {
        reached.insert(op->getResult(0));
      }
    }
  return StringAttr();
}

Expected<StringAttr> findShardingOfSource(Value value, const SymbolTable &symbols) {
  llvm::SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    auto result = dyn_cast<OpResult>(reached[next]);
    if (!result)
      continue;
    Operation *op = result.getOwner();
    if (StringAttr sharding = SKERRY_TRY(readSharding(op)))
      return sharding;
    if (isLoop(op))
      reached.insert(yieldOf(bodyOf(op))->getOperand(result.getResultNumber()));
    else if (FuncOp callee = findCallee(op, symbols))
      reached.insert(callee.front().back().getOperand(result.getResultNumber()));
    for (OpOperand &operand : op->getOpOperands())
      if (keepsLayout(operand))
        reached.insert(operand.get());
  }
  return StringAttr();
}

} // namespace skerry::bridge
