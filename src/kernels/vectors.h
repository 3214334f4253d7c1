// Loops that choose their vector instructions at run time. Lanes are independent results, and no
// multiplication is fused with an addition, so every CPU computes the same bits.
#pragma once

#include <cstdint>
#include <limits>

namespace skerry::kernels {

template <int Lanes>
using Floats [[gnu::vector_size(4 * Lanes)]] = float;

/// The range that a fused activation keeps results in.
struct Bounds {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  /// A NaN stays.
  template <int Lanes>
  [[gnu::always_inline]] void clamp(Floats<Lanes> &values) const {
    values = values < low ? low : values;
    values = values > high ? high : values;
  }
};

#ifdef __x86_64__
template <typename Loop>
[[gnu::target("avx512f")]] void runWithAvx512(const Loop &loop) {
  loop.template run<16>();
}

template <typename Loop>
[[gnu::target("avx2")]] void runWithAvx2(const Loop &loop) {
  loop.template run<8>();
}
#endif

/// Calls `loop.run<Lanes>()`, which must be `always_inline`, compiled for this CPU's widest
/// vectors.
template <typename Loop>
void runWithWidestVectors(const Loop &loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    return runWithAvx512(loop);
  if (__builtin_cpu_supports("avx2"))
    return runWithAvx2(loop);
#endif
  loop.template run<4>();
}

template <typename Body>
struct AnyLanes {
  template <int>
  [[gnu::always_inline]] void run() const {
    body();
  }

  const Body &body;
};

/// The same for loops that the compiler vectorizes by itself. `body` must be `always_inline`.
template <typename Body>
void withWidestVectors(const Body &body) {
  runWithWidestVectors(AnyLanes<Body>{body});
}

} // namespace skerry::kernels
