#include "support/spelling.h"

#include <gtest/gtest.h>

namespace skerry {
namespace {

TEST(Spelling, SuggestsOnlyWhatIsClose) {
  SmallVector<StringRef> names = {"x", "logits", "model/dense/BiasAdd"};
  EXPECT_EQ(suggest("Logtis", names), " (did you mean 'logits'?)");
  EXPECT_EQ(suggest("dense/BiasAdd", names), " (did you mean 'model/dense/BiasAdd'?)");
  EXPECT_EQ(suggest("y", names), "");
  EXPECT_EQ(suggest("probabilities", names), "");
}

} // namespace
} // namespace skerry
