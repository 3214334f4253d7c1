#include "api/unsupported_ops.h"

namespace skerry {

std::string takeMessage(Error error, std::vector<UnsupportedOp> &ops) {
  llvm::visitErrors(error, [&](const llvm::ErrorInfoBase &info) {
    if (info.isA<UnsupportedOpsError>())
      llvm::append_range(ops, static_cast<const UnsupportedOpsError &>(info).ops);
  });
  return toString(std::move(error));
}

Error atModel(StringRef path, Error error) {
  if (!error.isA<UnsupportedOpsError>())
    return at(path, std::move(error));
  std::vector<UnsupportedOp> ops;
  std::string text = formatted("{0}: {1}", path, takeMessage(std::move(error), ops));
  return llvm::make_error<UnsupportedOpsError>(std::move(text), std::move(ops));
}

} // namespace skerry
