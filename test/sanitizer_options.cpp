// The sanitizers' settings, linked into every program of a sanitized build. A finding aborts the
// program, because the sanitizers' usual exit status 1 would pass for a refusal.

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {

/// MLIR's archives were built without ASan, so they do not unpoison the memory that they allocate.
/// The leak check is off because it cannot run in a process that is being traced.
const char *__asan_default_options() {
  return "abort_on_error=1:handle_abort=1:allow_user_poisoning=0:detect_leaks=0";
}

const char *__ubsan_default_options() { return "abort_on_error=1:print_stacktrace=1"; }
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
