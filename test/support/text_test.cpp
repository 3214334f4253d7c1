#include "support/text.h"

#include <gtest/gtest.h>

namespace skerry {
namespace {

TEST(Text, OrdersNumbersByValue) {
  EXPECT_TRUE(naturalLess("y2", "y10"));
  EXPECT_FALSE(naturalLess("y10", "y2"));
  EXPECT_TRUE(naturalLess("2.9.0", "2.13.0"));
  EXPECT_TRUE(naturalLess("a10", "b2"));
}

TEST(Text, KeepsNamesFromControllingTheTerminal) {
  EXPECT_EQ(quote("a\x1b[2J\n"), "'a\\x1b[2J\\x0a'");
  EXPECT_EQ(quote("größe/青"), "'größe/青'");
  EXPECT_LT(quote(std::string(10'000, 'x')).size(), 220U);
}

TEST(Text, CutsLongListsShort) {
  EXPECT_EQ(quoteAll({"a", "b"}), "'a', 'b'");
  EXPECT_TRUE(StringRef(quoteAll(std::vector<std::string>(20, "a"))).ends_with("and 8 more"));
}

TEST(Text, ShowsSizes) {
  EXPECT_EQ(formatBytes(999), "999 B");
  EXPECT_EQ(formatBytes(97'540'000), "97.5 MB");
}

} // namespace
} // namespace skerry
