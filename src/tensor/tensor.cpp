#include "tensor/tensor.h"

namespace skerry {

Tensor Tensor::create(DType dtype, ArrayRef<int64_t> shape, function_ref<void(char *)> fill) {
  size_t size = elementCount(shape) * sizeOf(dtype);
  std::shared_ptr<char[]> bytes = std::make_unique_for_overwrite<char[]>(size);
  fill(bytes.get());
  return {dtype, shape, viewStorage({bytes.get(), size}, bytes)};
}

Tensor Tensor::filled(ArrayRef<int64_t> shape, const Tensor &element) {
  size_t size = sizeOf(element.dtype());
  return {element.dtype(), shape, repeatStorage(element.data, size, size * elementCount(shape))};
}

Tensor Tensor::zeros(DType dtype, ArrayRef<int64_t> shape) {
  return filled(shape, create(dtype, {}, [&](char *bytes) { memset(bytes, 0, sizeOf(dtype)); }));
}

} // namespace skerry
