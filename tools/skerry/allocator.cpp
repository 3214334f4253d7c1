// Supplies what tcmalloc lacks to replace the C library's allocator in a static program.
#include <malloc.h>

// LLVM's timers call this, which tcmalloc 2.10 lacks. The C library's would bring along its own
// `malloc`, and a static program cannot have two.
extern "C" [[gnu::weak]] struct mallinfo2 mallinfo2() noexcept { return {}; }
