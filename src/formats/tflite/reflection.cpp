#include "formats/tflite/reflection.h"

#include "formats/tflite/schema_bfbs_generated.h"

namespace skerry::formats::lite {

const reflection::Schema &schema() {
  return *reflection::GetSchema(tflite::ModelBinarySchema::data());
}

const reflection::EnumVal *findMember(const reflection::Type &type, int64_t number) {
  return schema().enums()->Get(type.index())->values()->LookupByKey(number);
}

std::optional<StringRef> findUnsupportedFeature(const reflection::Field &field) {
  const reflection::KeyValue *mark =
      field.attributes() ? field.attributes()->LookupByKey("unsupported") : nullptr;
  return mark ? std::optional<StringRef>(mark->value()->string_view()) : std::nullopt;
}

int64_t readInteger(const flatbuffers::Table &table, const reflection::Field &field) {
  auto read = [&]<typename T>(T) -> int64_t {
    return table.GetField<T>(field.offset(), static_cast<T>(field.default_integer()));
  };
  if (field.type()->base_type() == reflection::UType)
    return read(uint8_t{});
  size_t size = flatbuffers::GetTypeSize(field.type()->base_type());
  return size == 1 ? read(int8_t{}) : size == 4 ? read(int32_t{}) : read(int64_t{});
}

unsigned endOfSlots(const flatbuffers::Table &table) {
  return flatbuffers::ReadScalar<flatbuffers::voffset_t>(table.GetVTable());
}

bool hasFields(const void *table) {
  const auto *stored = static_cast<const flatbuffers::Table *>(table);
  for (unsigned slot = kFirstSlot; stored && slot < endOfSlots(*stored); slot += kSlotSize)
    if (stored->CheckField(slot))
      return true;
  return false;
}

} // namespace skerry::formats::lite
