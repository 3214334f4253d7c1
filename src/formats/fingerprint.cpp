// TensorFlow reads these hashes and never computes them again, so any hash function serves.
#include "formats/fingerprint.h"

#include "formats/proto/fingerprint.pb.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/wire.h"

#include "llvm/Support/xxhash.h"

namespace skerry::formats {

/// The version of fingerprints that are made from one saved_model.pb, and not from chunks.
constexpr int kProducer = 1;

static uint64_t combine(uint64_t first, uint64_t second) {
  std::array pair = {first, second};
  return llvm::xxh3_64bits({reinterpret_cast<const uint8_t *>(pair.data()), sizeof(pair)});
}

std::string makeFingerprint(StringRef savedModel) {
  // The hashes of the object graph and the checkpoint stay 0, which says that there is none. The
  // program's hash covers the weights, which are constants of the graph.
  proto::FingerprintDef fingerprint;
  WireReader wire;
  StringRef metaGraph = wire.field(savedModel, proto::SavedModel::kMetaGraphsFieldNumber);
  wire.forEachField(metaGraph, [&](const WireField &field) {
    uint64_t hash = llvm::xxh3_64bits(field.record);
    fingerprint.set_saved_model_checksum(combine(fingerprint.saved_model_checksum(), hash));
    if (field.number == proto::MetaGraphDef::kGraphDefFieldNumber)
      fingerprint.set_graph_def_program_hash(hash);
    if (field.number == proto::MetaGraphDef::kSignatureDefFieldNumber)
      fingerprint.set_signature_def_hash(combine(fingerprint.signature_def_hash(), hash));
  });
  fingerprint.mutable_version()->set_producer(kProducer);
  return fingerprint.SerializeAsString();
}

} // namespace skerry::formats
