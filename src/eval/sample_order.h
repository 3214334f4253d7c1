// Reads the samples of several signatures in the order in which the user gave them, since the
// signatures may share state.
#pragma once

#include "eval/sample_source.h"

namespace skerry {

class OrderedSamples {
public:
  /// Reads no more than `most` samples of each stream.
  explicit OrderedSamples(size_t most = SIZE_MAX) : most(most) {}

  /// Returns whether the stream has any samples.
  Expected<bool> add(SampleStream stream);

  struct Item {
    size_t stream, index; // streams are numbered as they were added
    Sample sample;
  };

  /// Nothing after the last one.
  Expected<std::optional<Item>> next();

private:
  /// How far one stream has been read.
  struct Cursor {
    SampleStream::Position position() const;
    bool comesBefore(const Cursor &other) const;

    SampleStream stream;
    size_t index = 0;
    std::optional<Sample> next;
  };

  size_t most;
  std::vector<Cursor> cursors;
};

} // namespace skerry
