#include "support/crc32c.h"

#include "llvm/Support/Endian.h"

#include <array>

#if defined(__x86_64__)
#define SKERRY_CRC_TARGET "sse4.2"
#define SKERRY_CRC_WORD __builtin_ia32_crc32di
#elif defined(__aarch64__)
#define SKERRY_CRC_TARGET "crc"
#define SKERRY_CRC_WORD __builtin_arm_crc32cd
#endif

namespace skerry {
namespace {

// A CRC is a polynomial over GF(2), stored with the coefficient of x^0 in the top bit.
constexpr uint32_t kOne = 0x80000000;
constexpr uint32_t kModulus = 0x82f63b78;

constexpr uint32_t timesX(uint32_t value) { return (value >> 1) ^ (value & 1 ? kModulus : 0); }

constexpr auto kByteTable = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit)
      table[byte] = timesX(table[byte]);
  }
  return table;
}();

#ifdef SKERRY_CRC_TARGET
constexpr uint32_t multiply(uint32_t left, uint32_t right) {
  uint32_t product = 0;
  for (; left; left <<= 1, right = timesX(right))
    product ^= left & kOne ? right : 0;
  return product;
}

// The instruction takes three cycles but can start each cycle, so three lanes run side by side.
constexpr size_t kLaneBytes = 8192;

/// Multiplying by this moves a CRC past one lane of zeros.
constexpr uint32_t kSkipLane = [] {
  uint32_t power = timesX(kOne);
  for (size_t bits = 1; bits < kLaneBytes * 8; bits *= 2)
    power = multiply(power, power);
  return power;
}();

[[gnu::target(SKERRY_CRC_TARGET)]] uint32_t crc32cInHardware(StringRef bytes, uint32_t before) {
  using llvm::support::endian::read64le;
  uint32_t crc = ~before;
  for (; bytes.size() >= 3 * kLaneBytes; bytes = bytes.drop_front(3 * kLaneBytes)) {
    uint64_t first = crc, second = 0, third = 0;
    for (const char *word = bytes.begin(); word < bytes.begin() + kLaneBytes; word += 8) {
      first = SKERRY_CRC_WORD(first, read64le(word));
      second = SKERRY_CRC_WORD(second, read64le(word + kLaneBytes));
      third = SKERRY_CRC_WORD(third, read64le(word + 2 * kLaneBytes));
    }
    crc = multiply(multiply(first, kSkipLane) ^ second, kSkipLane) ^ third;
  }
  for (; bytes.size() >= 8; bytes = bytes.drop_front(8))
    crc = SKERRY_CRC_WORD(crc, read64le(bytes.begin()));
  return crc32cPortable(bytes, ~crc);
}
#endif

} // namespace

uint32_t crc32cPortable(StringRef bytes, uint32_t before) {
  uint32_t crc = ~before;
  for (uint8_t byte : bytes)
    crc = (crc >> 8) ^ kByteTable[(crc ^ byte) & 0xff];
  return ~crc;
}

uint32_t crc32c(StringRef bytes, uint32_t before) {
#ifdef SKERRY_CRC_TARGET
  if (__builtin_cpu_supports(SKERRY_CRC_TARGET))
    return crc32cInHardware(bytes, before);
#endif
  return crc32cPortable(bytes, before);
}

} // namespace skerry
