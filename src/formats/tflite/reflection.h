// The schema as data, for code that treats all tables alike.
#pragma once

#include "support/llvm.h"

#include <flatbuffers/reflection.h>

namespace skerry::formats::lite {

const reflection::Schema &schema();

/// The member with this number of the enum or the union that `type` stands for, or null.
const reflection::EnumVal *findMember(const reflection::Type &type, int64_t number);

/// What `field` stands for, if the schema marks it as unsupported.
std::optional<StringRef> findUnsupportedFeature(const reflection::Field &field);

/// The value of a field that is an integer, a bool, an enum or the type of a union.
int64_t readInteger(const flatbuffers::Table &table, const reflection::Field &field);

/// The offset of the first field's entry in a vtable, and the size of each entry.
constexpr flatbuffers::voffset_t kFirstSlot = 4, kSlotSize = 2;

/// The offset past the last entry in the vtable of `table`.
unsigned endOfSlots(const flatbuffers::Table &table);

/// Whether `table`, which is null or verified, stores any field.
bool hasFields(const void *table);

} // namespace skerry::formats::lite
