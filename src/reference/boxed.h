// Wraps an object such as a list or a table in a `Tensor`, to serve as a resource or variant value.
#pragma once

#include "support/error.h"
#include "tensor/tensor.h"

namespace skerry::reference {

/// The storage of a resource or a variant. It has no bytes, but lets an object travel as a
/// `Tensor`.
template <typename Contents>
class Boxed final : public Storage {
public:
  explicit Boxed(Contents contents) : Storage(0), contents(std::move(contents)) {}

  StringRef read(size_t, MutableArrayRef<char>) const override { return {}; }

  mutable Contents contents;
};

template <typename Contents>
Tensor box(DType dtype, Contents contents) {
  return {dtype, {}, std::make_shared<Boxed<Contents>>(std::move(contents))};
}

template <typename Contents>
Expected<Contents *> unbox(const Tensor &handle) {
  if (const auto *boxed = dynamic_cast<const Boxed<Contents> *>(handle.storage().get()))
    return &boxed->contents;
  return fail("its operand is not a {0}", Contents::kName);
}

} // namespace skerry::reference
