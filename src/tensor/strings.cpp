#include "tensor/strings.h"

namespace skerry {

Tensor makeStrings(ArrayRef<int64_t> shape, std::vector<std::string> strings) {
  struct Owner {
    std::vector<std::string> strings;
    std::vector<StringRef> views;
  };
  auto owner = std::make_shared<Owner>(std::move(strings));
  owner->views.assign(owner->strings.begin(), owner->strings.end());
  StringRef bytes(reinterpret_cast<const char *>(owner->views.data()),
                  owner->views.size() * sizeof(StringRef));
  return {DType::String, shape, viewStorage(bytes, owner)};
}

Tensor ownStrings(const Tensor &tensor) {
  if (tensor.dtype() != DType::String)
    return tensor;
  ArrayRef<StringRef> views = tensor.values<StringRef>();
  return makeStrings(tensor.shape(), std::vector<std::string>(views.begin(), views.end()));
}

} // namespace skerry
