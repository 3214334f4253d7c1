#include "formats/tflite/buffers.h"

#include "formats/residency.h"
#include "formats/tflite/packing.h"
#include "support/error.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/xxhash.h"

#include <atomic>
#include <map>

namespace skerry::formats::lite {
namespace {

using llvm::support::endian::write32le;

/// A piece this large stays in a core's cache between being computed and being written.
constexpr size_t kPieceSize = size_t{512} << 10;

/// Memory for computing pieces in, aligned for any element.
class Scratch {
public:
  MutableArrayRef<char> take(size_t size) {
    if (size > capacity) {
      bytes = std::make_unique_for_overwrite<char[]>(size);
      capacity = size;
    }
    return {bytes.get(), size};
  }

private:
  std::unique_ptr<char[]> bytes;
  size_t capacity = 0;
};

/// Calls `work` for each index on all cores. A core stops when `work` gives false.
void forEachWithScratch(size_t count, function_ref<bool(size_t, Scratch &)> work) {
  std::atomic<size_t> next = 0;
  auto takeTurns = [&](size_t) {
    Scratch scratch;
    for (size_t index = next++; index < count && work(index, scratch);)
      index = next++;
  };
  llvm::parallelFor(0, std::min<size_t>(count, llvm::parallel::strategy.compute_thread_count()),
                    takeTurns);
}

/// Releases the pages of `storage` if that is due, after a read of `length` bytes at `offset` in a
/// scan that ends at `last`. Even the first bytes of a transposed tensor come from all of its
/// pages.
void releaseAfter(const Storage &storage, size_t offset, size_t length, size_t last) {
  if (offset + length == last || (offset + length) / kMostResident != offset / kMostResident)
    storage.release();
}

using Digest = std::pair<uint64_t, uint64_t>;

/// A 128-bit hash of the first `limit` bytes, whatever pieces the storage gives them in.
Digest digestOf(const Storage &storage, size_t limit, Scratch &scratch) {
  limit = std::min(limit, storage.size());
  std::vector<llvm::XXH128_hash_t> hashes;
  for (size_t offset = 0; offset < limit; offset += kPieceSize) {
    size_t length = std::min(kPieceSize, limit - offset);
    size_t start = llvm::alignDown(offset, storage.granule());
    size_t end =
        std::min<size_t>(llvm::alignTo(offset + length, storage.granule()), storage.size());
    StringRef piece = storage.read(start, scratch.take(end - start)).substr(offset - start, length);
    hashes.push_back(llvm::xxh3_128bits({piece.bytes_begin(), length}));
    releaseAfter(storage, offset, length, limit);
  }
  llvm::XXH128_hash_t all = llvm::xxh3_128bits(
      {reinterpret_cast<const uint8_t *>(hashes.data()), hashes.size() * sizeof(all)});
  return {all.low64, all.high64};
}

using Groups = std::vector<SmallVector<size_t>>;

/// Divides each group by `keyOf`, and keeps the parts that have several members.
template <typename KeyOf>
Groups refine(const Groups &groups, KeyOf keyOf) {
  Groups refined;
  for (ArrayRef<size_t> group : groups) {
    std::map<decltype(keyOf(0)), SmallVector<size_t>> parts;
    for (size_t member : group)
      parts[keyOf(member)].push_back(member);
    for (auto &[key, part] : parts)
      if (part.size() > 1)
        refined.push_back(std::move(part));
  }
  return refined;
}

/// What one thread writes with one call: a piece of a large buffer, or a run of whole small ones.
struct Job {
  ArrayRef<PlacedBuffer> buffers;
  size_t offset = 0, size = 0; // of the piece; `size` is 0 for a run
};

std::vector<Job> planJobs(ArrayRef<PlacedBuffer> buffers) {
  std::vector<Job> jobs;
  while (!buffers.empty()) {
    ArrayRef<PlacedBuffer> run = buffers.take_while([&](const PlacedBuffer &buffer) {
      return buffer.offset + buffer.bytes->size() - buffers.front().offset <= kPieceSize;
    });
    if (run.empty()) {
      run = buffers.take_front();
      const Storage &large = *run.front().bytes;
      for (size_t offset = 0, step = large.pieceSize(kPieceSize); offset < large.size();
           offset += step)
        jobs.push_back({run, offset, std::min(step, large.size() - offset)});
    } else {
      jobs.push_back({run});
    }
    buffers = buffers.drop_front(run.size());
  }
  return jobs;
}

Error writePiece(const Job &job, Scratch &scratch, const Output &file) {
  const auto &[bytes, offset] = job.buffers.front();
  if (job.offset == 0) {
    char length[4];
    write32le(length, bytes->size());
    SKERRY_TRY(file.writeAt(offset - sizeof(length), {length, sizeof(length)}));
  }
  SKERRY_TRY(file.writeAt(offset + job.offset, bytes->read(job.offset, scratch.take(job.size))));
  releaseAfter(*bytes, job.offset, job.size, bytes->size());
  return Error::success();
}

Error writeRun(ArrayRef<PlacedBuffer> run, Scratch &scratch, const Output &file) {
  // The image starts 16 bytes early: that leaves room for a length, and keeps the alignment.
  uint64_t origin = run.front().offset - 16;
  MutableArrayRef<char> image = scratch.take(run.back().offset + run.back().bytes->size() - origin);
  char *end = image.begin();
  for (const auto &[bytes, offset] : run) {
    char *target = image.begin() + (offset - origin);
    std::fill(end, target, 0);
    write32le(target - 4, bytes->size());
    if (StringRef data = bytes->read(0, {target, bytes->size()}); data.begin() != target)
      llvm::copy(data, target);
    end = target + bytes->size();
  }
  return file.writeAt(origin + 12, StringRef(image.begin(), image.size()).drop_front(12));
}

} // namespace

static std::optional<Tensor> decodeStrings(StringRef bytes, ArrayRef<int64_t> shape) {
  auto wordAt = [&](size_t index) {
    return llvm::support::endian::read32le(bytes.begin() + 4 * index);
  };
  size_t count = elementCount(shape);
  if (bytes.size() / 4 < count + 2 || wordAt(0) != count)
    return std::nullopt;
  for (size_t index = 1; index <= count; ++index)
    if (wordAt(index) > wordAt(index + 1) || wordAt(index + 1) > bytes.size())
      return std::nullopt;
  return Tensor::generate<StringRef>(
      shape, [&](int64_t i) { return bytes.slice(wordAt(i + 1), wordAt(i + 2)); });
}

std::optional<Tensor> decodeBuffer(StringRef bytes, const InputFile &file, DType dtype,
                                   ArrayRef<int64_t> shape) {
  if (dtype == DType::String)
    return decodeStrings(bytes, shape);
  size_t size = packedSizeOf(dtype, elementCount(shape));
  if (bytes.size() < size || sizeOf(dtype) == 0)
    return std::nullopt;
  StorageRef stored = fileStorage(file, bytes.take_front(size));
  return isSubByte(dtype) ? unpack(stored, dtype, shape) : Tensor(dtype, shape, stored);
}

StorageRef encodeBuffer(const Tensor &tensor) {
  if (isSubByte(tensor.dtype()))
    return pack(tensor);
  if (tensor.dtype() != DType::String)
    return tensor.storage();
  // The count, the offset of each string and of the end, and then the text.
  ArrayRef<StringRef> strings = tensor.values<StringRef>();
  auto bytes = std::make_shared<std::string>(4 * (strings.size() + 2), '\0');
  write32le(bytes->data(), strings.size());
  write32le(bytes->data() + 4, bytes->size());
  for (auto [index, string] : llvm::enumerate(strings)) {
    *bytes += string;
    write32le(bytes->data() + 4 * (index + 2), bytes->size());
  }
  return viewStorage(*bytes, bytes);
}

std::vector<size_t> findFirstEqual(ArrayRef<const Tensor *> tensors) {
  auto first = llvm::to_vector_of<size_t>(llvm::seq(tensors.size()));
  Groups groups(1);
  llvm::copy_if(first, std::back_inserter(groups[0]), [&](size_t i) { return tensors[i]; });
  groups = refine(
      groups, [&](size_t i) { return std::pair(tensors[i]->dtype(), Shape(tensors[i]->shape())); });
  // Trained weights differ in their first few values, so hardly any is read in full.
  for (size_t limit : {size_t{64}, SIZE_MAX}) {
    llvm::MapVector<const Storage *, std::pair<const Tensor *, Digest>> digests;
    for (ArrayRef<size_t> group : groups)
      for (size_t member : group)
        digests.insert({tensors[member]->storage().get(), {tensors[member], {}}});
    forEachWithScratch(digests.size(), [&](size_t index, Scratch &scratch) {
      auto &[tensor, digest] = digests.begin()[index].second;
      digest = digestOf(*encodeBuffer(*tensor), limit, scratch);
      return true;
    });
    groups = refine(groups, [&](size_t i) { return digests[tensors[i]->storage().get()].second; });
  }
  for (ArrayRef<size_t> group : groups)
    for (size_t member : group)
      first[member] = group.front();
  return {first.begin(), first.end()};
}

Error writeBuffers(ArrayRef<PlacedBuffer> buffers, const Output &file) {
  std::vector<Job> jobs = planJobs(buffers);
  std::once_flag failed;
  std::string problem;
  forEachWithScratch(jobs.size(), [&](size_t index, Scratch &scratch) {
    const Job &job = jobs[index];
    Error error = job.size ? writePiece(job, scratch, file) : writeRun(job.buffers, scratch, file);
    if (!error)
      return true;
    std::string message = toString(std::move(error));
    std::call_once(failed, [&] { problem = message; });
    return false;
  });
  return problem.empty() ? Error::success() : llvm::createStringError(problem);
}

} // namespace skerry::formats::lite
