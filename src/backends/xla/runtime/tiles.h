// Cutting a tensor into the tiles of a sharding on the host, and joining them.
#pragma once

#include "backends/xla/devices/sharding.h"
#include "dialects/tf/ops.h"

namespace skerry::xla {

/// On the ops that bring a weight to the first replica alone, from where the TPUs pass it on.
constexpr llvm::StringLiteral kBroadcastMarker = "_ici_weight_distribution_mlir_bridge_marker";

/// Whether a tensor of `type` has each axis that `sharding` cuts.
bool canTile(Type type, const Sharding &sharding);

/// The type of one tile. Sizes that do not divide are rounded up.
Type tileType(Type type, const Sharding &sharding);

/// The tiles of `whole` in row-major order, padded where a size does not divide.
SmallVector<Value> splitIntoTiles(OpBuilder &builder, Location location, Value whole,
                                  const Sharding &sharding);

/// The tensor of `type` that `tiles` are the parts of.
Value joinTiles(OpBuilder &builder, Location location, SmallVector<Value> tiles, Type type,
                const Sharding &sharding);

} // namespace skerry::xla
