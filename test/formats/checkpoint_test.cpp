#include "formats/checkpoint_slice.h"
#include "formats/sorted_table.h"
#include "support/crc32c.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>
#include <snappy.h>

namespace skerry::formats {
namespace {

using namespace std::string_literals;

/// Appends a block of `entries`, and returns its handle. All offsets here fit into one byte.
std::string appendBlock(std::string &file, const std::string &entries, bool compress) {
  std::string block = entries + "\0\0\0\0\1\0\0\0"s, stored = block;
  if (compress)
    snappy::Compress(block.data(), block.size(), &stored);
  std::string handle = {static_cast<char>(file.size()), static_cast<char>(stored.size())};
  stored += static_cast<char>(compress);
  uint32_t crc = maskCrc(crc32c(stored));
  file += stored + std::string(reinterpret_cast<const char *>(&crc), sizeof(crc));
  return handle;
}

std::string makeTable() {
  std::string file;
  std::string first = appendBlock(file, "\0\4\1biasA"s + "\2\1\1tB"s, /*compress=*/false);
  std::string second = appendBlock(file, "\0\6\1kernelC"s, /*compress=*/true);
  std::string footer = "\0\0"s + appendBlock(file, "\0\1\2c"s + first + "\0\1\2l"s + second, false);
  footer.resize(40);
  return file + footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
}

TEST(SortedTable, ReadsSharedPrefixesAndCompressedBlocks) {
  EXPECT_TRUE(cantFail(readSortedTable(makeTable())) ==
              (SortedTable{{"bias", "A"}, {"bit", "B"}, {"kernel", "C"}}));
}

TEST(SortedTable, NoticesAnyChangedByteOfItsBlocks) {
  const std::string whole = makeTable();
  for (size_t position = 0; position < whole.size() - 48; ++position) {
    std::string damaged = whole;
    damaged[position] ^= 0x10;
    EXPECT_FALSE(llvm::expectedToOptional(readSortedTable(damaged))) << position;
    EXPECT_FALSE(llvm::expectedToOptional(readSortedTable(whole.substr(0, position)))) << position;
  }
}

TEST(CheckpointSlice, SpellsKeysInOrderedCode) {
  proto::TensorSliceProto slice;
  slice.add_extent()->set_start(100);
  slice.mutable_extent(0)->set_length(100);
  slice.add_extent();
  EXPECT_EQ(llvm::toHex(sliceKey("p", slice)), "007000010102C064C064807F");
}

TEST(CheckpointSlice, ParsesOnlyBoxesOfTheTensor) {
  EXPECT_TRUE(Box::parse("200 3 100,50:-", {200, 3}) == (Box{{100, 0}, {50, 3}}));
  EXPECT_FALSE(Box::parse("200 3 100,101:-", {200, 3}));
  EXPECT_FALSE(Box::parse("200 4 -:-", {200, 3}));
  EXPECT_FALSE(Box::parse("200 3 -", {200, 3}));
}

} // namespace
} // namespace skerry::formats
