#include "formats/tensor_proto.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

namespace skerry::formats {
namespace {

class TensorProtoTest : public testing::Test {
protected:
  Expected<Tensor> read(const std::string &text) {
    proto::TensorProto message;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
    file = llvm::MemoryBuffer::getMemBufferCopy(message.SerializeAsString());
    return readTensorProto(file->getBuffer(), file);
  }

  template <typename T>
  std::vector<T> valuesOf(const std::string &text) {
    return cantFail(read(text)).values<T>().vec();
  }

  static std::string vectorOf(const std::string &type, int64_t size) {
    return "dtype: " + type + " tensor_shape { dim { size: " + std::to_string(size) + " } } ";
  }

  InputFile file;
};

TEST_F(TensorProtoTest, RepeatsTheLastValueOfAShortList) {
  EXPECT_EQ(valuesOf<float>(vectorOf("DT_FLOAT", 5) + "float_val: [1, 2]"),
            (std::vector<float>{1, 2, 2, 2, 2}));
  EXPECT_EQ(valuesOf<int8_t>(vectorOf("DT_INT8", 2) + "int_val: [-1, 2, 3]"),
            (std::vector<int8_t>{-1, 2}));
  EXPECT_EQ(valuesOf<int64_t>(vectorOf("DT_INT64", 2)), (std::vector<int64_t>{0, 0}));
  EXPECT_EQ(valuesOf<StringRef>(vectorOf("DT_STRING", 2) + "string_val: 'a'"),
            (std::vector<StringRef>{"a", "a"}));
}

TEST_F(TensorProtoTest, ViewsPackedContentInPlace) {
  Tensor tensor =
      cantFail(read(vectorOf("DT_INT16", 2) + R"(tensor_content: "\1\0\2\1" int_val: 9)"));
  EXPECT_GE(tensor.bytes().begin(), file->getBufferStart());
  EXPECT_LE(tensor.bytes().end(), file->getBufferEnd());
  EXPECT_EQ(tensor.values<int16_t>().vec(), (std::vector<int16_t>{1, 258}));
}

TEST_F(TensorProtoTest, SplitsPackedStrings) {
  EXPECT_EQ(valuesOf<StringRef>(vectorOf("DT_STRING", 3) + R"(tensor_content: "\2\0\1abc")"),
            (std::vector<StringRef>{"ab", "", "c"}));
}

TEST_F(TensorProtoTest, RefusesWhatDoesNotAddUp) {
  for (const std::string &text : {vectorOf("DT_FLOAT", 2) + "tensor_content: 'abcd'",
                                  vectorOf("DT_STRING", 1) + R"(tensor_content: "\5abc")",
                                  vectorOf("DT_FLOAT", -1), vectorOf("DT_FLOAT", int64_t{1} << 60)})
    EXPECT_FALSE(llvm::expectedToOptional(read(text))) << text;
}

} // namespace
} // namespace skerry::formats
