// The error that lists the ops which keep a model from converting.
#pragma once

#include "support/error.h"

#include <vector>

namespace skerry {

/// Nodes of one type that have no builtin form, for one reason.
struct UnsupportedOp {
  std::string type;
  std::string reason; // empty if no node of the type has one
  std::string place;  // of the first of them
  size_t count;
  bool isCustom; // not one of TensorFlow's
};

/// The error of a conversion that some ops stand in the way of.
struct UnsupportedOpsError : llvm::ErrorInfo<UnsupportedOpsError> {
  UnsupportedOpsError(std::string text, std::vector<UnsupportedOp> ops)
      : text(std::move(text)), ops(std::move(ops)) {}

  void log(llvm::raw_ostream &stream) const override { stream << text; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  static inline char ID; // NOLINT(readability-identifier-naming): LLVM's name

  std::string text;
  std::vector<UnsupportedOp> ops;
};

/// Like `at`, but an `UnsupportedOpsError` or a `RunFailure` stays one, and a place in a .mlir
/// file, which starts with the file's path, does not get it twice.
Error atModel(StringRef path, Error error);

template <typename T>
Expected<T> atModel(StringRef path, Expected<T> result) {
  if (result)
    return result;
  return atModel(path, result.takeError());
}

/// Returns the message of `error`, and adds the ops that it is about to `ops`.
std::string takeMessage(Error error, std::vector<UnsupportedOp> &ops);

} // namespace skerry
