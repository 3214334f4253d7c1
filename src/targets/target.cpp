// The list of targets, and how a module chooses among them.
#include "targets/target.h"

#include "dialects/tf_type/types.h"
#include "dialects/tfl/ops.h"
#include "dialects/tfl/versions.h"
#include "support/text.h"
#include "targets/tables.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

Target makeDevice(StringRef name, const Kernels &kernels, Loops loops) {
  // Its files are also run on a CPU, if only to check them, so they avoid the same faults.
  Target target = kCpu;
  target.name = name;
  target.kernels = &kernels;
  target.loops = loops;
  target.tuning = {.maxChannelsToMergeColumns = 0, .convolutionLanes = 1, .padsRowByRow = false};
  return target;
}

static ArrayRef<Target> listTargets() {
  static const Target targets[] = {kCpu, makeGpu(), makeMicro(), makeEthosU()};
  return targets;
}

Expected<const Target *> findTargetNamed(StringRef name) {
  for (const Target &target : listTargets())
    if (name.trim().equals_insensitive(target.name))
      return &target;
  return fail("there is no target {0}\nChoose one of {1}.", quote(name),
              llvm::join(llvm::map_range(listTargets(), std::mem_fn(&Target::name)), ", "));
}

/// Empty unless the outermost op around `op` has that string.
static StringRef findSetting(Operation *op, StringRef name) {
  while (Operation *parent = op->getParentOp())
    op = parent;
  auto text = dyn_cast_if_present<StringAttr>(op->getDiscardableAttr(name));
  return text ? text.strref() : "";
}

const Target &Target::of(Operation *op) {
  StringRef name = findSetting(op, kTargetAttribute);
  return name.empty() ? kCpu : *llvm::expectedToOptional(findTargetNamed(name)).value_or(&kCpu);
}

StringRef findRuntime(Operation *op) { return findSetting(op, kRuntimeAttribute); }

std::optional<std::string> findDeviceObstacle(Operation *op, bool mayBeQuantized) {
  bool isCustom = isa<tfl::CustomOp>(op) || (isa<TableOp>(op) && !tfl::isTflOp(op));
  if (!tfl::findWrittenBuiltin(op) &&
      (!isCustom || op->getNumRegions() > 0 || op->getNumOperands() == 0 ||
       op->hasTrait<OpTrait::IsTerminator>()))
    return std::nullopt;
  if (StringRef runtime = findRuntime(op);
      !runtime.empty() && naturalLess(runtime, tfl::findOldestRuntimeFor(op)))
    return formatted("it needs TFLite {0}", tfl::findOldestRuntimeFor(op));
  const Kernels *kernels = Target::of(op).kernels;
  if (!kernels)
    return std::nullopt;
  if (std::optional<std::string> obstacle = kernels->findObstacle(op, mayBeQuantized))
    return obstacle;
  auto isDynamic = [](Value result) {
    return dtypeOf(result) != DType::Resource && (!isRanked(result) || !isStatic(shapeOf(result)));
  };
  if (llvm::any_of(op->getResults(), isDynamic))
    return formatted("{0} does not take a dynamic size", kernels->name);
  return std::nullopt;
}

Error checkTarget(ModuleOp module) {
  if (!module->hasAttr(kTargetAttribute))
    return Error::success();
  return at("its attribute " + kTargetAttribute,
            findTargetNamed(findSetting(module, kTargetAttribute)).takeError());
}

} // namespace skerry
