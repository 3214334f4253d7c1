#include "formats/zip.h"

#include <gtest/gtest.h>

namespace skerry::formats {
namespace {

std::string archiveAfter(std::string prefix, ArrayRef<ZipFile> files) {
  size_t offset = prefix.size();
  llvm::raw_string_ostream stream(prefix);
  writeZip(files, stream, offset);
  return prefix;
}

TEST(Zip, ReadsWhatItWroteBehindOtherBytes) {
  std::string archive = archiveAfter("model", {{"labels.txt", "cat\n"}, {"empty", ""}}), scratch;
  std::vector<ZipEntry> entries = llvm::cantFail(readZip(archive));
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0].name, "labels.txt");
  EXPECT_EQ(llvm::cantFail(entries[0].read(scratch)), "cat\n");
  EXPECT_EQ(llvm::cantFail(entries[1].read(scratch)), "");
}

TEST(Zip, NoticesChangedContents) {
  std::string archive = archiveAfter("", {{"a", "contents"}}), scratch;
  archive[archive.find("contents")] = 'C';
  EXPECT_TRUE(llvm::errorToBool(llvm::cantFail(readZip(archive))[0].read(scratch).takeError()));
}

TEST(Zip, IsNotFoundOnceCut) {
  std::string archive = archiveAfter("", {{"a", "contents"}});
  EXPECT_TRUE(endsInZip(archive));
  for (size_t size = 0; size < archive.size(); ++size)
    EXPECT_FALSE(endsInZip(StringRef(archive).take_front(size)));
}

} // namespace
} // namespace skerry::formats
