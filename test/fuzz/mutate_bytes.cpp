#include "formats/tflite/reader.h"
#include "mutations.h"

#include <flatbuffers/minireflect.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

namespace skerry::fuzz {

int64_t Random::integer(int64_t old) {
  static constexpr int kEdgeBits[] = {7, 8, 16, 31, 31, 32, 40, 62, 63, 63};
  if (oneIn(3))
    return static_cast<int64_t>(static_cast<uint64_t>(old) + (oneIn(2) ? 1 : -1));
  if (!oneIn(3))
    return oneIn(4) ? 0 : static_cast<int64_t>(below(12)) - 3;
  uint64_t edge = uint64_t{1} << among(kEdgeBits);
  return static_cast<int64_t>(oneIn(3) ? -edge : edge - below(2));
}

double Random::real() {
  static constexpr double kReals[] = {0,     1,    -1,    0.5,      6,         1e-44,
                                      1e-20, 3e38, -3e38, INFINITY, -INFINITY, NAN};
  return among(kReals);
}

template <typename T>
static void changeNumber(char *place, Random &random) {
  T number;
  std::memcpy(&number, place, sizeof(T));
  if constexpr (std::is_integral_v<T>)
    number = static_cast<T>(random.integer(number));
  else
    number = static_cast<T>(random.real());
  std::memcpy(place, &number, sizeof(T));
}

template <typename T>
static void changeElement(MutableArrayRef<char> bytes, Random &random) {
  if (size_t count = bytes.size() / sizeof(T))
    changeNumber<T>(&bytes[random.below(count) * sizeof(T)], random);
}

/// Takes `bytes` for an array of some type.
static void changeAnyElement(MutableArrayRef<char> bytes, Random &random) {
  static constexpr std::array kChanges = {changeElement<int32_t>, changeElement<int32_t>,
                                          changeElement<int64_t>, changeElement<float>};
  random.among(kChanges)(bytes, random);
}

void mutateBytes(std::string &bytes, Random &random) {
  size_t size = bytes.size();
  if (size >= 4 && !random.oneIn(3))
    return changeAnyElement({bytes.data(), size}, random);
  bytes.resize(size + 64);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(bytes.data()), size, bytes.size()));
}

namespace {

/// Finds a flatbuffer's scalars and the lengths of its lists.
struct Places final : flatbuffers::IterationVisitor {
  struct Place {
    flatbuffers::ElementaryType type;
    const uint8_t *at;
  };

  void Field(size_t, size_t, flatbuffers::ElementaryType type, bool isList,
             const flatbuffers::TypeTable *, const char *, const uint8_t *at) override {
    if (at && isList) {
      const uint8_t *length = at + flatbuffers::ReadScalar<uint32_t>(at);
      lengths.push_back(length);
      if (type == flatbuffers::ET_UCHAR)
        buffers.emplace_back(length + 4, flatbuffers::ReadScalar<uint32_t>(length));
    } else if (at && type < flatbuffers::ET_STRING) {
      numbers.push_back({type, at});
    }
  }

  void Element(size_t index, flatbuffers::ElementaryType type, const flatbuffers::TypeTable *,
               const uint8_t *at) override {
    if (index < 8 && type < flatbuffers::ET_STRING && type != flatbuffers::ET_UCHAR)
      numbers.push_back({type, at});
  }

  std::vector<Place> numbers;
  std::vector<const uint8_t *> lengths;
  std::vector<ArrayRef<uint8_t>> buffers;
};

} // namespace

void mutateTflite(std::string &bytes, Random &random) {
  const auto *start = reinterpret_cast<const uint8_t *>(bytes.data());
  Places places;
  if (llvm::expectedToOptional(formats::lite::describeFlatbuffer(bytes))) // so it is safe to walk
    flatbuffers::IterateFlatBuffer(start, tflite::ModelTypeTable(), &places);
  if (places.numbers.empty() || random.oneIn(20))
    return mutateBytes(bytes, random);
  if (!places.buffers.empty() && random.oneIn(4)) {
    ArrayRef<uint8_t> buffer = random.among(places.buffers);
    return changeAnyElement({&bytes[buffer.data() - start], buffer.size()}, random);
  }
  if (!places.lengths.empty() && random.oneIn(5)) { // a longer list would seldom verify
    char &length = bytes[random.among(places.lengths) - start];
    length = static_cast<char>(random.below(static_cast<uint8_t>(length) + 1));
    return;
  }
  auto [type, at] = random.among(places.numbers);
  char *place = &bytes[at - start];
  if (type == flatbuffers::ET_FLOAT)
    changeNumber<float>(place, random);
  else if (type == flatbuffers::ET_LONG || type == flatbuffers::ET_ULONG)
    changeNumber<int64_t>(place, random);
  else if (type == flatbuffers::ET_INT || type == flatbuffers::ET_UINT)
    changeNumber<int32_t>(place, random);
  else
    changeNumber<int8_t>(place, random);
}

} // namespace skerry::fuzz
