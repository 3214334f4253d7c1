// `Tensor`, the value of constants, weights and evaluated results.
#pragma once

#include "tensor/dtype.h"
#include "tensor/shape.h"
#include "tensor/storage.h"

namespace skerry {

/// An immutable row-major array. Copies share their storage.
///
/// The elements of a string tensor are `StringRef`s into the model's files or the IR's context.
class Tensor {
public:
  Tensor(DType dtype, ArrayRef<int64_t> shape, StorageRef storage)
      : elementType(dtype), sizes(shape), data(std::move(storage)) {
    assert(data->size() == count() * sizeOf(dtype));
  }

  /// A new tensor, whose every byte `fill` must write.
  static Tensor create(DType dtype, ArrayRef<int64_t> shape, function_ref<void(char *)> fill);

  /// A new tensor whose element `i` is `element(i)`.
  template <typename T, typename Element>
  static Tensor generate(ArrayRef<int64_t> shape, Element element, DType dtype = dtypeOf<T>()) {
    return create(dtype, shape, [&](char *bytes) {
      T *values = reinterpret_cast<T *>(bytes);
      for (int64_t i = 0, count = elementCount(shape); i < count; ++i)
        values[i] = element(i);
    });
  }

  template <typename T>
  static Tensor of(ArrayRef<int64_t> shape, ArrayRef<T> values) {
    return generate<T>(shape, [&](int64_t i) { return values[i]; });
  }

  template <typename T>
  static Tensor scalar(T value) {
    return of<T>({}, value);
  }

  template <typename T>
  static Tensor vector(ArrayRef<T> values) {
    return of<T>(std::ssize(values), values);
  }

  /// These two take no memory until they are read.
  static Tensor filled(ArrayRef<int64_t> shape, const Tensor &element);
  static Tensor zeros(DType dtype, ArrayRef<int64_t> shape);

  DType dtype() const { return elementType; }
  ArrayRef<int64_t> shape() const { return sizes; }
  int64_t rank() const { return std::ssize(sizes); }
  int64_t count() const { return elementCount(sizes); }
  const StorageRef &storage() const { return data; }
  size_t byteSize() const { return data->size(); }

  /// The elements' bytes, with no promise of alignment.
  StringRef bytes() const { return data->bytes(); }

  template <typename T>
  ArrayRef<T> values() const {
    assert(sizeof(T) == sizeOf(elementType));
    StringRef aligned = data->bytes(alignof(T));
    const auto *first = reinterpret_cast<const T *>(aligned.begin());
    return ArrayRef<T>(first, aligned.size() / sizeof(T)); // braces would make a list of two bools
  }

  Tensor reshaped(ArrayRef<int64_t> shape) const { return {elementType, shape, data}; }

  /// The same bytes as another type of the same size.
  Tensor reinterpreted(DType dtype) const { return {dtype, sizes, data}; }

private:
  DType elementType;
  Shape sizes;
  StorageRef data;
};

} // namespace skerry
