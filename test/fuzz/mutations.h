// Small changes that keep a file's framing intact. Blind changes to bytes seldom get past a parser,
// and so test little of what lies behind it.
#pragma once

#include "formats/zip.h"

#include <random>

namespace google::protobuf {
class Message;
}

namespace skerry::fuzz {

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  size_t below(size_t limit) { return engine() % limit; }
  bool oneIn(size_t count) { return below(count) == 0; }
  decltype(auto) among(auto &items) { return items[below(std::size(items))]; }

  /// A neighbour of `old`, a small number, or one at the edge of a type.
  int64_t integer(int64_t old);
  double real();

private:
  std::mt19937_64 engine;
};

/// Values met in earlier inputs, so that one file can take a part of another.
template <typename T>
class Memory {
public:
  /// Notes `value`, and returns any that was noted.
  T trade(const T &value, Random &random) {
    if (values.size() < 1000)
      values.push_back(value);
    else
      random.among(values) = value;
    return random.among(values);
  }

private:
  std::vector<T> values;
};

/// The files in a zip archive; none if it is damaged.
std::vector<formats::ZipFile> unzip(StringRef archive);

void mutateBytes(std::string &bytes, Random &random);
void mutateText(std::string &text, Random &random);
/// `scratch` gives the type of the message in `bytes`.
void mutateProto(std::string &bytes, google::protobuf::Message &&scratch, Random &random);
void mutateMlir(std::string &text, Random &random);
void mutateTflite(std::string &bytes, Random &random);
void mutateArrays(std::string &bytes, Random &random);

/// These two take a SavedModel's folder as a zip archive.
void mutateSavedModel(std::string &archive, Random &random);
void mutateCheckpoint(std::string &archive, Random &random);

} // namespace skerry::fuzz
