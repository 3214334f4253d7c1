#include "formats/checkpoint.h"

#include "formats/file_kind.h"
#include "formats/residency.h"
#include "formats/tensor_proto.h"
#include "kernels/slicing.h"
#include "kernels/strided.h"
#include "support/crc32c.h"
#include "support/error.h"
#include "support/text.h"

namespace skerry::formats {

using proto::BundleEntryProto;

constexpr const char *kCopyAgain = "Copy or export the model again.";

Expected<Checkpoint> Checkpoint::open(StringRef prefix) {
  Checkpoint checkpoint;
  checkpoint.prefix = prefix;
  InputFile file = SKERRY_TRY(openInput(prefix + ".index"));
  Expected<SortedTable> index = readSortedTable(file->getBuffer());
  if (!index)
    return fail("{0}.index: {1}\n{2}", prefix, toString(index.takeError()), kCopyAgain);
  checkpoint.index = std::move(*index);
  if (!checkpoint.header.ParseFromString(checkpoint.index.lookup("")) ||
      checkpoint.header.num_shards() < 1)
    return fail("{0}.index: its header is missing or corrupt\n{1}", prefix, kCopyAgain);
  return checkpoint;
}

Error Checkpoint::corruptEntry(StringRef name) const {
  return fail("{0}.index: the entry {1} is corrupt\n{2}", prefix, quote(name), kCopyAgain);
}

Expected<BundleEntryProto> Checkpoint::findEntry(StringRef key, StringRef name) const {
  auto found = index.find(key);
  if (found == index.end())
    return fail("{0}.index: the variable {1} is not in it\n"
                "The variables may belong to another model. {2}",
                prefix, quote(name), kCopyAgain);
  BundleEntryProto entry;
  if (!entry.ParseFromString(found->second) || entry.offset() < 0 || entry.size() < 0 ||
      entry.shard_id() < 0 || entry.shard_id() >= header.num_shards())
    return corruptEntry(name);
  return entry;
}

Expected<InputFile> Checkpoint::openShard(int number) {
  if (InputFile shard = shards.lookup(number))
    return shard;
  std::string path = formatted("{0}.data-{1:D5}-of-{2:D5}", prefix, number, header.num_shards());
  InputFile shard = SKERRY_TRY(openInput(path));
  return shards[number] = shard;
}

static Tensor swapBytes(const Tensor &tensor) {
  auto width =
      static_cast<int64_t>(sizeOf(tensor.dtype()) / (kComplex.contains(tensor.dtype()) + 1));
  Tensor bytes(DType::U8, {static_cast<int64_t>(tensor.byteSize()) / width, width},
               tensor.storage());
  return {tensor.dtype(), tensor.shape(), kernels::reverse(bytes, 1).storage()};
}

/// A string tensor's checksum sees each length as a 32-bit number, not as the varint in the file.
static uint32_t crcOfLengths(ArrayRef<uint64_t> lengths) {
  uint32_t crc = 0;
  for (const uint64_t &length : lengths)
    crc =
        crc32c({reinterpret_cast<const char *>(&length), llvm::isUInt<32>(length) ? 4U : 8U}, crc);
  return crc;
}

Expected<Tensor> Checkpoint::readStored(const BundleEntryProto &entry, StringRef name) {
  auto [dtype, shape] = SKERRY_TRY(at(formatted("{0}.index: the variable {1}", prefix, quote(name)),
                                      readTensorType(entry.dtype(), entry.shape())));
  InputFile shard = SKERRY_TRY(openShard(entry.shard_id()));
  StringRef path = shard->getBufferIdentifier();
  StringRef bytes = shard->getBuffer().substr(entry.offset(), entry.size());
  if (std::ssize(bytes) != entry.size())
    return fail("{0}: it is truncated: the variable {1} lies past its end\n{2}", path, quote(name),
                kCopyAgain);

  if (dtype == DType::String) {
    auto lengths = takeLengths(bytes, elementCount(shape));
    // The lengths are followed by a checksum of their own, which the entry's covers.
    auto strings = lengths ? splitStrings(bytes.substr(4), *lengths, shape) : std::nullopt;
    if (!lengths || !strings)
      return corruptEntry(name);
    unverified.push_back(
        {name.str(), path, fileStorage(shard, bytes), crcOfLengths(*lengths), entry.crc32c()});
    return *strings;
  }
  if (bytes.size() != elementCount(shape) * sizeOf(dtype))
    return corruptEntry(name);
  Tensor tensor(dtype, shape, fileStorage(shard, bytes));
  unverified.push_back({name.str(), path, tensor.storage(), 0, entry.crc32c()});
  return header.endianness() == proto::BundleHeaderProto::BIG ? swapBytes(tensor) : tensor;
}

/// Puts the box `wanted` together from the stored slices, which need not be cut the same way.
Expected<Tensor> Checkpoint::assemble(const BundleEntryProto &entry, StringRef name,
                                      const Box &wanted) {
  Shape fullShape = readShape(entry.shape()).value_or(Shape());
  SmallVector<std::pair<Tensor, Box>> parts;
  int64_t covered = 0;
  for (const proto::TensorSliceProto &slice : entry.slices()) {
    std::optional<Box> box = Box::of(slice, fullShape);
    if (!box)
      return corruptEntry(name);
    Box common = box->intersect(wanted);
    if (elementCount(common.shape) == 0 && *box != wanted)
      continue;
    BundleEntryProto sliceEntry = SKERRY_TRY(findEntry(sliceKey(name, slice), name));
    Tensor stored = SKERRY_TRY(readStored(sliceEntry, name));
    auto overlaps = [&](auto &part) { return elementCount(part.second.intersect(common).shape); };
    if (sliceEntry.dtype() != entry.dtype() || stored.shape() != ArrayRef(box->shape) ||
        llvm::any_of(parts, overlaps))
      return corruptEntry(name);
    if (*box == wanted)
      return stored;
    parts.emplace_back(kernels::slice(stored, common.cornerWithin(*box), common.shape), common);
    covered += elementCount(common.shape);
  }
  if (parts.empty() || covered != elementCount(wanted.shape))
    return corruptEntry(name);
  return Tensor::create(parts.front().first.dtype(), wanted.shape, [&](char *target) {
    for (const auto &[part, box] : parts)
      kernels::writeBox(part, target, wanted.shape, box.cornerWithin(wanted));
  });
}

Expected<Tensor> Checkpoint::read(StringRef key, StringRef slice) {
  BundleEntryProto entry = SKERRY_TRY(findEntry(key, key));
  std::optional<Shape> fullShape = readShape(entry.shape());
  if (!fullShape || !checkedElementCount(*fullShape))
    return corruptEntry(key);
  std::optional<Box> wanted = Box::parse(slice, *fullShape);
  if (!wanted)
    return fail("{0}.index: the variable {1} has the shape {2}, but the graph asks for {3} of it\n"
                "The variables may belong to another model. {4}",
                prefix, quote(key), formatShape(*fullShape), quote(slice), kCopyAgain);
  if (!entry.slices().empty())
    return assemble(entry, key, *wanted);
  Tensor whole = SKERRY_TRY(readStored(entry, key));
  return wanted->shape == *fullShape ? whole : kernels::slice(whole, wanted->corner, wanted->shape);
}

Error Checkpoint::verify() const {
  for (const Unverified &tensor : unverified) {
    uint32_t crc = tensor.crcBefore;
    for (StringRef rest = tensor.bytes->bytes(); !rest.empty(); rest = rest.substr(kMostResident)) {
      crc = crc32c(rest.take_front(kMostResident), crc);
      tensor.bytes->release();
    }
    if (maskCrc(crc) != tensor.maskedCrc)
      return explainByFileKind(
          fail("{0}: it is corrupt: the variable {1} does not match its checksum\n{2}",
               tensor.shardPath, quote(tensor.name), kCopyAgain));
  }
  return Error::success();
}

} // namespace skerry::formats
