#include "eval/signature.h"

#include "kernels/cast.h"
#include "kernels/spectral.h"
#include "support/text.h"

namespace skerry {

bool Port::takes(ArrayRef<int64_t> sizes) const {
  return !shape || llvm::equal(*shape, sizes, [](int64_t own, int64_t size) {
    return own == kDynamicDim || own == size;
  });
}

std::string Port::describeType() const {
  return nameOf(dtype).str() + (shape ? formatShape(*shape) : "[...]");
}

Expected<Tensor> Port::conform(const Tensor &tensor) const {
  auto mismatch = [&] {
    return fail("it is {0}{1}, but the input {2} is {3}\nSave it with that type and shape.",
                nameOf(tensor.dtype()), formatShape(tensor.shape()), quote(key), describeType());
  };
  if (!takes(tensor.shape()))
    return mismatch();
  if (tensor.dtype() == dtype)
    return tensor;
  if (kComplex.contains(tensor.dtype()) && kComplex.contains(dtype))
    return kernels::castComplex(tensor, dtype);
  if (!kernels::isCastable(tensor.dtype()) || !kernels::isCastable(dtype))
    return mismatch();
  Tensor converted = kernels::cast(tensor, dtype);
  if (!kFloats.contains(dtype) &&
      !llvm::equal(kernels::cast(converted, DType::F64).values<double>(),
                   kernels::cast(tensor, DType::F64).values<double>()))
    return fail("it has numbers that the input {0}, of {1}, cannot hold\nSave it as {1}.",
                quote(key), nameOf(dtype));
  return converted;
}

Expected<SmallVector<size_t>> matchNames(ArrayRef<Port> ports, ArrayRef<std::string> names) {
  if (ports.size() == 1 && names.size() == 1)
    return SmallVector<size_t>{0};
  auto withoutIndex = [](StringRef name) {
    return name.ends_with(":0") ? name.drop_back(2) : name;
  };
  DenseMap<StringRef, size_t> byKey, byTensor;
  for (auto [position, name] : llvm::enumerate(names)) {
    byKey.try_emplace(name, position);
    byTensor.try_emplace(withoutIndex(name), position);
  }
  auto findPosition = [&](const Port &port) -> std::optional<size_t> {
    for (StringRef key : llvm::concat<const std::string>(ArrayRef(port.key), port.otherKeys))
      if (auto found = byKey.find(key); found != byKey.end())
        return found->second;
    auto found = byTensor.find(withoutIndex(port.tensorName));
    return found == byTensor.end() ? std::nullopt : std::optional(found->second);
  };
  SmallVector<size_t> positions;
  for (const Port &port : ports) {
    std::optional<size_t> position = findPosition(port);
    if (!position) {
      std::vector<std::string> keys;
      for (const Port &each : ports)
        keys.push_back(each.key);
      return fail("there is no array for the input {0}{1}\nGive an array for each of {2}, by name.",
                  quote(port.key), names.empty() ? "" : ", only " + quoteAll(names),
                  quoteAll(keys));
    }
    positions.push_back(*position);
  }
  return positions;
}

} // namespace skerry
