// Errors are `llvm::Error`s whose text is ready for the user: the place and the cause on the first
// line, the next step on the following one.
#pragma once

#include "support/llvm.h"

#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace skerry {

template <typename... Args>
std::string formatted(const char *pattern, Args &&...args) {
  return llvm::formatv(pattern, std::forward<Args>(args)...).str();
}

template <typename... Args>
Error fail(const char *pattern, Args &&...args) {
  return llvm::createStringError(formatted(pattern, std::forward<Args>(args)...));
}

/// Puts "`place`: " before the message of `error`, if it is one.
inline Error at(const Twine &place, Error error) {
  return error ? fail("{0}: {1}", place.str(), toString(std::move(error))) : Error::success();
}

template <typename T>
Expected<T> at(const Twine &place, Expected<T> result) {
  if (result)
    return result;
  return at(place, result.takeError());
}

namespace detail {
inline bool holdsError(Error &error) { return static_cast<bool>(error); }
inline Error takeError(Error &error) { return std::move(error); }
inline void takeValue(Error &) {}

template <typename T>
bool holdsError(Expected<T> &result) {
  return !result;
}
template <typename T>
Error takeError(Expected<T> &result) {
  return result.takeError();
}
template <typename T>
T takeValue(Expected<T> &result) {
  return std::move(*result);
}
} // namespace detail

/// Yields the value of an `Expected`, or returns its error (or a plain `Error`) to the caller.
#define SKERRY_TRY(...)                                                                            \
  ({                                                                                               \
    auto tried = (__VA_ARGS__);                                                                    \
    if (::skerry::detail::holdsError(tried))                                                       \
      return ::skerry::detail::takeError(tried);                                                   \
    ::skerry::detail::takeValue(tried);                                                            \
  })

} // namespace skerry
