#include "formats/tflite/options.h"

#include "formats/tflite/schema_bfbs_generated.h"
#include "support/error.h"
#include "support/text.h"

#include <flatbuffers/reflection.h>

namespace skerry::formats::lite {
namespace {

const reflection::Schema &schema() {
  return *reflection::GetSchema(tflite::ModelBinarySchema::data());
}

const reflection::Object &layoutOf(tflite::BuiltinOptions table) {
  static const reflection::Enum *tables =
      schema().enums()->LookupByKey("skerry.tflite.BuiltinOptions");
  const reflection::EnumVal *member = tables->values()->LookupByKey(static_cast<int64_t>(table));
  return *schema().objects()->Get(member->union_type()->index());
}

/// The number to store in an integer or enum field.
Expected<int64_t> numberOf(const reflection::Field &field, const Option &option) {
  const auto *name = std::get_if<std::string>(&option.value);
  if (!name)
    return std::get<int64_t>(option.value);
  for (const reflection::EnumVal *value : *schema().enums()->Get(field.type()->index())->values())
    if (value->name()->string_view() == *name)
      return value->value();
  return fail("{0} is not a possible {1}", quote(*name), option.field);
}

/// Writes the string or list that a field will point at; gives a null offset for a scalar.
flatbuffers::Offset<void> writeContents(flatbuffers::FlatBufferBuilder &builder,
                                        const reflection::Field &field, const OptionValue &value) {
  if (field.type()->base_type() == reflection::String)
    return builder.CreateString(std::get<std::string>(value)).Union();
  if (const auto *ints = std::get_if<std::vector<int32_t>>(&value))
    return builder.CreateVector(*ints).Union();
  if (const auto *floats = std::get_if<std::vector<float>>(&value))
    return builder.CreateVector(*floats).Union();
  return {};
}

Error writeScalar(flatbuffers::FlatBufferBuilder &builder, const reflection::Field &field,
                  const Option &option) {
  if (const auto *real = std::get_if<float>(&option.value)) {
    builder.AddElement(field.offset(), *real, static_cast<float>(field.default_real()));
    return Error::success();
  }
  int64_t number = SKERRY_TRY(numberOf(field, option));
  auto add = [&]<typename T>(T narrow) {
    builder.AddElement(field.offset(), narrow, static_cast<T>(field.default_integer()));
  };
  size_t size = flatbuffers::GetTypeSize(field.type()->base_type());
  if (size == 1)
    add(static_cast<int8_t>(number));
  else if (size == 4)
    add(static_cast<int32_t>(number));
  else
    add(number);
  return Error::success();
}

} // namespace

Expected<flatbuffers::Offset<void>> writeOptions(flatbuffers::FlatBufferBuilder &builder,
                                                 tflite::BuiltinOptions table,
                                                 ArrayRef<Option> options) {
  if (table == tflite::BuiltinOptions::NONE)
    return flatbuffers::Offset<void>();
  struct Entry {
    const reflection::Field *field;
    const Option *option;
    flatbuffers::Offset<void> contents;
  };
  SmallVector<Entry, 8> entries;
  for (const reflection::Field *field : *layoutOf(table).fields())
    for (const Option &option : options)
      if (option.field == StringRef(field->name()->string_view()))
        entries.push_back({field, &option, writeContents(builder, *field, option.value)});

  flatbuffers::uoffset_t start = builder.StartTable();
  for (const Entry &entry : entries) {
    if (entry.contents.IsNull())
      SKERRY_TRY(writeScalar(builder, *entry.field, *entry.option));
    else
      builder.AddOffset(entry.field->offset(), entry.contents);
  }
  return flatbuffers::Offset<void>(builder.EndTable(start));
}

} // namespace skerry::formats::lite
