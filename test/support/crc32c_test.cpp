#include "support/crc32c.h"

#include <gtest/gtest.h>

#include <random>

namespace skerry {
namespace {

TEST(Crc32c, GivesTheStandardCheckValue) {
  EXPECT_EQ(crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(crc32cPortable("123456789"), 0xe3069283);
  EXPECT_EQ(crc32c(""), 0U);
}

TEST(Crc32c, AgreesWithThePortableOneAtAnyLengthOffsetAndSplit) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::string data(100'000, '\0');
  for (char &byte : data)
    byte = static_cast<char>(random());
  for (int trial = 0; trial < 200; ++trial) {
    StringRef part = StringRef(data).substr(random() % 64, random() % data.size());
    size_t split = random() % (part.size() + 1);
    EXPECT_EQ(crc32c(part.drop_front(split), crc32c(part.take_front(split))), crc32cPortable(part));
  }
}

} // namespace
} // namespace skerry
