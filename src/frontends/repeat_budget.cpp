#include "frontends/repeat_budget.h"

#include "support/text.h"

namespace skerry {

constexpr uint64_t kMostRepeatedBytes = 1'000'000'000;

/// What a string costs in the IR besides its text. Unlike numbers, strings are all spelled out
/// there.
constexpr uint64_t kStringBytes = 64;

Error RepeatBudget::charge(const Tensor &tensor, size_t storedBytes) {
  uint64_t described = tensor.byteSize();
  if (tensor.dtype() == DType::String && tensor.count() > 0) {
    alignas(StringRef) char scratch[sizeof(StringRef)];
    StringRef last = *reinterpret_cast<const StringRef *>(
        tensor.storage()->read(tensor.byteSize() - sizeof(scratch), scratch).begin());
    // A string that is stored takes a byte at least.
    uint64_t repeats =
        tensor.count() - std::min<uint64_t>(tensor.count(), storedBytes / (last.size() + 1));
    described = llvm::SaturatingMultiply(repeats, kStringBytes + last.size());
  }
  uint64_t total =
      llvm::SaturatingAdd(spent, described - std::min<uint64_t>(described, storedBytes));
  if (total > kMostRepeatedBytes)
    return fail("with this {0}{1} constant, repeated values take more than {2}\nMake such tensors "
                "with tf.fill or tf.broadcast_to.",
                nameOf(tensor.dtype()), formatShape(tensor.shape()),
                formatBytes(kMostRepeatedBytes));
  spent = total;
  return Error::success();
}

} // namespace skerry
