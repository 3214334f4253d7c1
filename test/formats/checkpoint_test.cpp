#include "formats/checkpoint_slice.h"
#include "formats/sorted_table.h"
#include "support/crc32c.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"

#include <gtest/gtest.h>
#include <snappy.h>

namespace skerry::formats {
namespace {

using namespace std::string_literals;

std::string varint(uint64_t number) {
  uint8_t bytes[10];
  return {bytes, bytes + llvm::encodeULEB128(number, bytes)};
}

/// Appends a block of `entries`, and returns its handle.
std::string appendBlock(std::string &file, const std::string &entries, bool compress) {
  std::string block = entries + "\0\0\0\0\1\0\0\0"s, stored = block;
  if (compress)
    snappy::Compress(block.data(), block.size(), &stored);
  std::string handle = varint(file.size()) + varint(stored.size());
  stored += static_cast<char>(compress);
  uint32_t crc = maskCrc(crc32c(stored));
  file += stored + std::string(reinterpret_cast<const char *>(&crc), sizeof(crc));
  return handle;
}

std::string finish(std::string file, const std::string &index) {
  std::string footer = "\0\0"s + appendBlock(file, index, /*compress=*/false);
  footer.resize(40);
  return file + footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
}

std::string makeTable() {
  std::string file;
  std::string first = appendBlock(file, "\0\4\1biasA"s + "\2\1\1tB"s, /*compress=*/false);
  std::string second = appendBlock(file, "\0\6\1kernelC"s, /*compress=*/true);
  return finish(file, "\0\1\2c"s + first + "\0\1\2l"s + second);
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

TEST(SortedTable, RefusesKeysThatGrowWithoutEnd) {
  std::string file, entries;
  for (uint64_t shared = 0; shared < 5000; ++shared)
    entries += varint(shared) + "\1\0k"s;
  std::string handle = appendBlock(file, entries, /*compress=*/false);
  EXPECT_EQ(toString(readSortedTable(finish(file, "\0\1\4l"s + handle)).takeError()),
            "it describes far more than it holds");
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
