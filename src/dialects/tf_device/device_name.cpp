#include "dialects/tf_device/device_name.h"

#include "dialects/tf_device/attributes.h"

namespace skerry::tf_device {

/// Reads a number, or "*" for any.
static bool readIndex(StringRef text, std::optional<int64_t> &index) {
  return text == "*" || (!text.getAsInteger(10, index.emplace()) && *index >= 0);
}

static bool readPart(StringRef part, DeviceName &name) {
  auto [key, value] = part.split(':');
  if (key == "job") {
    name.job = value == "*" ? "" : value;
    return !value.empty();
  }
  if (key == "replica" || key == "task")
    return readIndex(value, key == "task" ? name.task : name.replica);
  if (key == "device") {
    auto [type, id] = value.split(':');
    name.type = type == "*" ? "" : type;
    return !type.empty() && (id.empty() || readIndex(id, name.id));
  }
  name.type = key.equals_insensitive("cpu") ? "CPU" : key.equals_insensitive("gpu") ? "GPU" : "";
  return !name.type.empty() && readIndex(value, name.id);
}

std::optional<DeviceName> DeviceName::parse(StringRef text) {
  if (!text.empty() && !text.consume_front("/"))
    return std::nullopt;
  DeviceName name;
  while (!text.empty()) {
    auto [part, rest] = text.split('/');
    if (!readPart(part, name))
      return std::nullopt;
    text = rest;
  }
  return name;
}

std::string DeviceName::str() const {
  std::string text;
  if (!job.empty())
    text += formatted("/job:{0}", job);
  if (replica)
    text += formatted("/replica:{0}", *replica);
  if (task)
    text += formatted("/task:{0}", *task);
  if (!type.empty())
    text += formatted("/device:{0}:{1}", type, id ? std::to_string(*id) : "*");
  return text;
}

StringRef deviceTypeOf(StringRef name) {
  return DeviceName::parse(name).value_or(DeviceName()).type;
}

StringRef deviceOf(Operation *op) { return findString(op, "device"); }

StringRef deviceOf(Value value) {
  if (Operation *op = value.getDefiningOp())
    return deviceOf(op);
  auto argument = cast<BlockArgument>(value);
  auto function = dyn_cast<FuncOp>(argument.getOwner()->getParentOp());
  auto device = function && argument.getOwner()->isEntryBlock()
                    ? function.getArgAttrOfType<StringAttr>(argument.getArgNumber(), "tf.device")
                    : nullptr;
  return device ? device.getValue() : "";
}

void setDevice(Operation *op, StringRef device) {
  op->setAttr("device", StringAttr::get(op->getContext(), device));
}

Expected<SmallVector<DeviceName>> listDevices(ModuleOp module) {
  SmallVector<Attribute> entries;
  if (auto list = module->getAttrOfType<ArrayAttr>("tf.devices"))
    llvm::append_range(entries, list);
  else if (auto described = module->getAttrOfType<DictionaryAttr>("tf.devices"))
    for (NamedAttribute entry : described)
      entries.push_back(entry.getName());

  SmallVector<DeviceName> devices;
  for (auto [index, entry] : llvm::enumerate(entries)) {
    auto text = dyn_cast<StringAttr>(entry);
    std::optional<DeviceName> name = text ? DeviceName::parse(text) : std::nullopt;
    if (!name)
      return fail("entry {0} of the module's 'tf.devices' is not the name of a device\n"
                  "Write it like \"/job:worker/replica:0/task:0/device:CPU:0\".",
                  index);
    devices.push_back(*name);
  }
  return devices;
}

std::string coreAlias(int64_t core) { return formatted("TPU_REPLICATED_CORE_{0}", core); }
std::string hostAlias(int64_t core) { return formatted("TPU_REPLICATED_HOST_{0}", core); }

std::optional<int64_t> findLogicalCore(StringRef device) {
  std::optional<DeviceName> name = DeviceName::parse(device);
  return name && name->type == "TPU_REPLICATED_CORE" ? name->id : std::nullopt;
}

} // namespace skerry::tf_device
