// XLA's `OpSharding` in parsed form, and the attributes that carry it.
#pragma once

#include "formats/proto/tpu.pb.h"
#include "support/error.h"
#include "tensor/shape.h"

namespace skerry::xla {

/// On the arguments and results of a cluster's function.
constexpr llvm::StringLiteral kShardingAttr = "mhlo.sharding";

/// On a `tf_device.cluster_func`: a sharding for each operand, and for each result.
constexpr llvm::StringLiteral kInputShardings = "input_sharding_configuration";
constexpr llvm::StringLiteral kOutputShardings = "output_sharding_configuration";

/// How a tensor is spread over the cores of one replica.
struct Sharding {
  proto::OpSharding message;
  Ints tiles; // along each axis of the tensor; empty unless it is tiled
  Ints cores; // of each tile in row-major order, with the copies of one tile side by side

  /// Reads a serialized `OpSharding`, or XLA's text for one: "{devices=[2,1]0,1}".
  static Expected<Sharding> parse(StringRef text);

  /// The serialized sharding of a tensor that is whole, on `core` alone.
  static std::string onCore(int64_t core);

  bool isReplicated() const { return message.type() == proto::OpSharding::REPLICATED; }
  bool isMaximal() const { return message.type() == proto::OpSharding::MAXIMAL; }
  bool isTiled() const { return message.type() == proto::OpSharding::OTHER; }

  /// How many cores hold each tile.
  int64_t copies() const { return std::ssize(cores) / elementCount(tiles); }

  bool isEquivalent(const Sharding &other) const {
    return message.type() == other.message.type() && tiles == other.tiles && cores == other.cores;
  }
};

} // namespace skerry::xla
