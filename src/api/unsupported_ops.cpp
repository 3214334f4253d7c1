#include "api/unsupported_ops.h"

#include "api/runtime.h"

namespace skerry {

std::string takeMessage(Error error, std::vector<UnsupportedOp> &ops) {
  llvm::visitErrors(error, [&](const llvm::ErrorInfoBase &info) {
    if (info.isA<UnsupportedOpsError>())
      llvm::append_range(ops, static_cast<const UnsupportedOpsError &>(info).ops);
  });
  return toString(std::move(error));
}

Error atModel(StringRef path, Error error) {
  if (!error || error.isA<RunFailure>())
    return error;
  std::vector<UnsupportedOp> ops;
  std::string text = takeMessage(std::move(error), ops);
  if (!text.starts_with((path + ":").str()))
    text = formatted("{0}: {1}", path, text);
  if (ops.empty())
    return llvm::createStringError(text);
  return llvm::make_error<UnsupportedOpsError>(std::move(text), std::move(ops));
}

} // namespace skerry
