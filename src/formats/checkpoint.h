// Reads tensors from a TensorFlow checkpoint, as views of its mapped files.
#pragma once

#include "formats/checkpoint_slice.h"
#include "formats/sorted_table.h"
#include "tensor/tensor.h"

namespace skerry::formats {

/// A checkpoint bundle: an index, and shards that are mapped when first needed.
class Checkpoint {
public:
  /// `prefix` is the path of the index without ".index".
  static Expected<Checkpoint> open(StringRef prefix);

  /// The tensor saved under `key`, or the box of it that `slice` describes (see `Box::parse`).
  /// Its bytes are a view of the shard, and are not to be trusted before `verify` succeeds.
  Expected<Tensor> read(StringRef key, StringRef slice = "");

  /// Checks the checksums of all that was read. This is separate because it touches every byte,
  /// and can do so on another thread while the model is compiled.
  Error verify() const;

private:
  struct Unverified {
    std::string name;
    StringRef shardPath;
    StorageRef bytes;
    uint32_t crcBefore, maskedCrc;
  };

  Expected<proto::BundleEntryProto> findEntry(StringRef key, StringRef name) const;
  Expected<InputFile> openShard(int number);
  Expected<Tensor> readStored(const proto::BundleEntryProto &entry, StringRef name);
  Expected<Tensor> assemble(const proto::BundleEntryProto &entry, StringRef name,
                            const Box &wanted);
  Error corruptEntry(StringRef name) const;

  std::string prefix;
  SortedTable index;
  proto::BundleHeaderProto header;
  DenseMap<int64_t, InputFile> shards;
  std::vector<Unverified> unverified;
};

} // namespace skerry::formats
