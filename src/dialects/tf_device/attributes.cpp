#include "dialects/tf_device/attributes.h"

#include "support/text.h"

namespace skerry::tf_device {

StringRef findString(Operation *op, StringRef name) {
  auto text = op->getAttrOfType<StringAttr>(name);
  return text ? text.getValue() : "";
}

bool isSet(Operation *op, StringRef name) {
  auto flag = op->getAttrOfType<BoolAttr>(name);
  return flag && flag.getValue();
}

std::optional<Ints> findIntList(Operation *op, StringRef name) {
  auto list = op->getAttrOfType<ArrayAttr>(name);
  if (!list || !llvm::all_of(list, llvm::IsaPred<IntegerAttr>))
    return std::nullopt;
  return Ints(llvm::map_range(list.getAsValueRange<IntegerAttr>(),
                              [](const APInt &value) { return value.getSExtValue(); }));
}

LogicalResult verifyCompileAttributes(Operation *op) {
  if (op->hasAttr(kReplicationInfo) && findString(op, kReplicationInfo).empty())
    return op->emitOpError(formatted(
        "has no name in '{0}'\nName its cluster, or remove the attribute.", kReplicationInfo));
  if (op->hasAttr(kReplicationInfo) && !op->hasAttr(kCompileDeviceType))
    return op->emitOpError(formatted("has '{0}' without '{1}'\nGive it both or neither.",
                                     kReplicationInfo, kCompileDeviceType));
  if (StringRef type = findString(op, kCompileDeviceType);
      !llvm::is_contained({"", "CPU", "GPU", "TPU"}, type))
    return op->emitOpError(formatted("asks to be compiled for {0}\nSet '{1}' to CPU, GPU or TPU.",
                                     quote(type), kCompileDeviceType));
  return success();
}

} // namespace skerry::tf_device
