#include "shapes/dim.h"

#include <gtest/gtest.h>

namespace skerry {
namespace {

const Dim kBatch = Dim::symbol(1), kLength = Dim::symbol(2);

TEST(Dim, CancelsCommonFactors) {
  EXPECT_TRUE(kBatch * 7 * kLength * 64 / (kLength * 8 * kBatch) == 56);
  EXPECT_TRUE(kBatch * 6 / 3 == kBatch + kBatch);
  EXPECT_TRUE(kBatch - kBatch == 0);
}

TEST(Dim, GivesUpOnWhatIsNoProduct) {
  for (Dim dim : {kBatch + 1, kBatch + kLength, kBatch / 2, kBatch / kLength, Dim(1) / 0,
                  Dim(INT64_MAX) * 2, Dim(INT64_MAX) + 2})
    EXPECT_FALSE(dim.isKnown());
  EXPECT_FALSE(Dim() == Dim());
}

TEST(Dim, DividesNumbersAsPythonDoes) { EXPECT_EQ((Dim(-7) / 2).value(), -4); }

TEST(Dim, BroadcastsWithoutAssumingThatOpenSizesAreEqual) {
  EXPECT_TRUE(broadcast({kBatch, 1}, {kBatch, 3}) == (Dims{kBatch, 3}));
  EXPECT_TRUE(broadcast({2, kBatch}, {5}) == (Dims{2, 5}));
  EXPECT_FALSE(broadcast(kBatch, kLength).value_or(Dims{1}).front().isKnown());
  EXPECT_FALSE(broadcast({2}, {3}));
}

} // namespace
} // namespace skerry
