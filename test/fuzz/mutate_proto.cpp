#include "mutations.h"

#include <google/protobuf/message.h>
#include <google/protobuf/reflection.h>

#include <map>

namespace skerry::fuzz {

namespace {

using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

/// A field's value, or one element if it is a list.
struct Place {
  Message *owner;
  const Field *field;
  int index;

  const google::protobuf::Reflection &access() const { return *owner->GetReflection(); }

  Message *message() const {
    return field->is_repeated() ? access().MutableRepeatedMessage(owner, field, index)
                                : access().MutableMessage(owner, field);
  }

  template <typename T>
  T get(auto getSingle) const {
    return field->is_repeated() ? access().GetRepeatedFieldRef<T>(*owner, field).Get(index)
                                : (access().*getSingle)(*owner, field);
  }

  template <typename T>
  void set(auto setSingle, const T &value) const {
    if (field->is_repeated())
      access().GetMutableRepeatedFieldRef<T>(owner, field).Set(index, value);
    else
      (access().*setSingle)(owner, field, value);
  }
};

/// Includes the numbers that are 0, which the wire leaves out.
void findPlaces(Message &message, std::vector<Place> &places) {
  const auto &access = *message.GetReflection();
  for (int number = 0; number < message.GetDescriptor()->field_count(); ++number) {
    const Field *field = message.GetDescriptor()->field(number);
    bool isMessage = field->message_type();
    int count = field->is_repeated()
                    ? access.FieldSize(message, field)
                    : access.HasField(message, field) ||
                          (field->type() == Field::TYPE_INT64 && !field->containing_oneof());
    for (int index = 0; index < (isMessage ? count : std::min(count, 8)); ++index) {
      places.push_back({&message, field, index});
      if (isMessage)
        findPlaces(*places.back().message(), places);
    }
  }
}

class Mutation {
public:
  Mutation(std::vector<Place> places, Random &random)
      : places(std::move(places)), random(random), chosen(random.among(this->places)) {}

  void apply() {
    using Access = google::protobuf::Reflection;
    auto integer = [&](int64_t old) { return random.integer(old); };
    if (random.oneIn(8))
      return remove();
    switch (chosen.field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return change<int32_t>(&Access::GetInt32, &Access::SetInt32, integer);
    case Field::CPPTYPE_INT64:
      return change<int64_t>(&Access::GetInt64, &Access::SetInt64, integer);
    case Field::CPPTYPE_UINT32:
      return change<uint32_t>(&Access::GetUInt32, &Access::SetUInt32, integer);
    case Field::CPPTYPE_FLOAT:
      return change<float>(&Access::GetFloat, &Access::SetFloat,
                           [&](float) { return random.real(); });
    case Field::CPPTYPE_BOOL:
      return change<bool>(&Access::GetBool, &Access::SetBool, std::logical_not());
    case Field::CPPTYPE_ENUM:
      return change<int32_t>(&Access::GetEnumValue, &Access::SetEnumValue,
                             [&](int) { return random.below(32); });
    case Field::CPPTYPE_STRING:
      return change<std::string>(&Access::GetString, &Access::SetString,
                                 [&](const std::string &old) { return otherString(old); });
    case Field::CPPTYPE_MESSAGE:
      return changeMessage();
    default:
      return remove();
    }
  }

private:
  void remove() {
    if (!chosen.field->is_repeated())
      return chosen.access().ClearField(chosen.owner, chosen.field);
    int last = chosen.access().FieldSize(*chosen.owner, chosen.field) - 1;
    chosen.access().SwapElements(chosen.owner, chosen.field, chosen.index, last);
    chosen.access().RemoveLast(chosen.owner, chosen.field);
  }

  /// A type or a size often has to change everywhere for the graph to stay consistent.
  template <typename T>
  void change(auto get, auto set, auto replace) {
    T old = chosen.get<T>(get), value = static_cast<T>(replace(old));
    if (chosen.field->is_repeated() && random.oneIn(8))
      return chosen.access().GetMutableRepeatedFieldRef<T>(chosen.owner, chosen.field).Add(value);
    if (random.oneIn(2))
      return chosen.set(set, value);
    for (const Place &place : places)
      if ((place.field == chosen.field ||
           (place.field->enum_type() && place.field->enum_type() == chosen.field->enum_type())) &&
          place.get<T>(get) == old)
        place.set(set, value);
  }

  const Place &sibling() {
    std::vector<const Place *> siblings;
    for (const Place &place : places)
      if (place.field == chosen.field)
        siblings.push_back(&place);
    return *random.among(siblings);
  }

  std::string remembered(const std::string &value) {
    static std::map<const Field *, Memory<std::string>> memories;
    return memories[chosen.field].trade(value, random);
  }

  std::string otherString(std::string text) {
    if (chosen.field->name() == "tensor_content" || random.oneIn(4)) {
      mutateBytes(text, random);
      return text;
    }
    if (chosen.field->name() != "input" && !random.oneIn(4))
      return remembered(text);
    return sibling().get<std::string>(&google::protobuf::Reflection::GetString);
  }

  void changeMessage() {
    std::string other = sibling().message()->SerializeAsString();
    Message *target = chosen.field->is_repeated() && random.oneIn(2)
                          ? chosen.access().AddMessage(chosen.owner, chosen.field)
                          : chosen.message();
    target->ParseFromString(random.oneIn(2) ? other : remembered(other));
  }

  std::vector<Place> places;
  Random &random;
  Place chosen;
};

} // namespace

void mutateProto(std::string &bytes, Message &&scratch, Random &random) {
  std::vector<Place> places;
  if (scratch.ParseFromString(bytes))
    findPlaces(scratch, places);
  if (places.empty() || random.oneIn(20))
    return mutateBytes(bytes, random);
  if (!random.oneIn(8)) // most changes to a name end in the same error
    std::erase_if(places, [&](const Place &place) {
      return place.owner != &scratch &&
             (place.field->name() == "name" || place.field->name() == "key");
    });
  Mutation(std::move(places), random).apply();
  bytes = scratch.SerializeAsString();
}

} // namespace skerry::fuzz
