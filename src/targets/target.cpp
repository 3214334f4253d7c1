// The list of targets, and how a module chooses among them.
#include "targets/target.h"

#include "targets/cpu.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

constexpr const Target *kTargets[] = {&kCpu};

/// Null if there is no target of that name.
static const Target *findTarget(Attribute name) {
  auto text = dyn_cast<StringAttr>(name);
  for (const Target *target : kTargets)
    if (text && target->name == text.getValue())
      return target;
  return nullptr;
}

const Target &Target::of(Operation *op) {
  while (Operation *parent = op->getParentOp())
    op = parent;
  Attribute name = op->getDiscardableAttr(kTargetAttribute);
  const Target *named = name ? findTarget(name) : nullptr;
  return named ? *named : kCpu;
}

Error checkTarget(ModuleOp module) {
  Attribute name = module->getDiscardableAttr(kTargetAttribute);
  if (!name || findTarget(name))
    return Error::success();
  auto names = llvm::map_range(kTargets, [](const Target *target) { return target->name; });
  return fail("its attribute {0} names no target\nRemove it, or choose from: {1}.",
              kTargetAttribute, llvm::join(names, ", "));
}

} // namespace skerry
