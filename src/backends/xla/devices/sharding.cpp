#include "backends/xla/devices/sharding.h"

#include "support/text.h"

namespace skerry::xla {

using proto::OpSharding;

/// Far more than any machine has.
constexpr int64_t kMaxCores = 1 << 20;

/// Removes "1,2,3" and then `end` from the front of `text`.
template <typename Field>
static bool takeList(StringRef &text, Field *field, StringRef end = "") {
  do {
    int32_t number = 0;
    if (text.consumeInteger(10, number))
      return false;
    field->Add(number);
  } while (text.consume_front(","));
  return text.consume_front(end);
}

/// Removes "2,4]", and perhaps "T(1,0)", from the front of `text`.
static bool takeIota(StringRef &text, OpSharding &message) {
  if (!takeList(text, message.mutable_iota_reshape_dims(), "]"))
    return false;
  if (text.consume_front("T("))
    return takeList(text, message.mutable_iota_transpose_perm(), ")");
  for (int axis : llvm::seq(message.iota_reshape_dims_size()))
    message.add_iota_transpose_perm(axis);
  return true;
}

static bool parseText(StringRef text, OpSharding &message) {
  if (text == "replicated")
    return true;
  if (text.consume_front("maximal device=")) {
    message.set_type(OpSharding::MAXIMAL);
    message.add_tile_assignment_dimensions(1);
    return takeList(text, message.mutable_tile_assignment_devices()) && text.empty();
  }
  message.set_type(OpSharding::OTHER);
  if (!text.consume_front("devices=[") ||
      !takeList(text, message.mutable_tile_assignment_dimensions(), "]"))
    return false;
  if (text.consume_front("<=[") ? !takeIota(text, message)
                                : !takeList(text, message.mutable_tile_assignment_devices()))
    return false;
  message.set_replicate_on_last_tile_dim(text.consume_front(" last_tile_dim_replicate"));
  if (text.consume_front(" last_tile_dims={replicated}"))
    message.add_last_tile_dims(OpSharding::REPLICATED);
  return text.empty();
}

/// The cores that `message` lists or describes; none if the description is malformed.
static Ints listCores(const OpSharding &message) {
  Ints shape(message.iota_reshape_dims().begin(), message.iota_reshape_dims().end());
  Ints order(message.iota_transpose_perm().begin(), message.iota_transpose_perm().end());
  if (shape.empty())
    return {message.tile_assignment_devices().begin(), message.tile_assignment_devices().end()};
  Ints axes = axesBetween(0, std::ssize(shape));
  if (checkedElementCount(shape).value_or(INT64_MAX) > kMaxCores ||
      !std::ranges::is_permutation(order, axes))
    return {};
  Ints cores = {0}, strides = stridesOf(shape);
  for (int64_t axis : order) {
    Ints finer;
    for (int64_t core : cores)
      for (int64_t step : llvm::seq(shape[axis]))
        finer.push_back(core + step * strides[axis]);
    cores = finer;
  }
  return cores;
}

Expected<Sharding> Sharding::parse(StringRef text) {
  auto malformed = [&] {
    return fail("{0} is not a sharding\nUse a serialized xla.OpSharding, or XLA's text for one.",
                quote(text));
  };
  Sharding sharding;
  OpSharding &message = sharding.message;
  bool isText = text.starts_with("{") && text.ends_with("}");
  if (isText ? !parseText(text.drop_front().drop_back(), message)
             : !message.ParseFromString(text.str()))
    return malformed();
  sharding.cores = listCores(message);
  if (sharding.isMaximal() && sharding.cores.size() != 1)
    return malformed();
  if (!sharding.isTiled())
    return sharding;

  sharding.tiles.assign(message.tile_assignment_dimensions().begin(),
                        message.tile_assignment_dimensions().end());
  size_t copyAxes = message.replicate_on_last_tile_dim() ? 1 : message.last_tile_dims_size();
  if (sharding.cores.empty() || checkedElementCount(sharding.tiles) != std::ssize(sharding.cores) ||
      copyAxes > sharding.tiles.size())
    return malformed();
  sharding.tiles.pop_back_n(copyAxes);
  return sharding;
}

std::string Sharding::onCore(int64_t core) {
  OpSharding message;
  message.set_type(OpSharding::MAXIMAL);
  message.add_tile_assignment_dimensions(1);
  message.add_tile_assignment_devices(core);
  return message.SerializeAsString();
}

} // namespace skerry::xla
