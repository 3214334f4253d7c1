#include "eval/sample_order.h"

#include "support/text.h"

namespace skerry {

SampleStream::Position OrderedSamples::Cursor::position() const {
  return stream.positionOf ? stream.positionOf(index) : SampleStream::Position{.row = index};
}

bool OrderedSamples::Cursor::comesBefore(const Cursor &other) const {
  if (!next || !other.next)
    return next.has_value();
  SampleStream::Position own = position(), theirs = other.position();
  return own.file == theirs.file ? own.row < theirs.row : naturalLess(own.file, theirs.file);
}

Expected<bool> OrderedSamples::add(SampleStream stream) {
  Cursor &cursor = cursors.emplace_back(std::move(stream));
  cursor.next = SKERRY_TRY(cursor.stream.next());
  return cursor.next.has_value();
}

Expected<std::optional<OrderedSamples::Item>> OrderedSamples::next() {
  auto cursor = llvm::min_element(cursors, std::mem_fn(&Cursor::comesBefore));
  std::optional<Sample> sample =
      cursors.empty() ? std::nullopt : std::exchange(cursor->next, std::nullopt);
  if (!sample)
    return std::nullopt;
  Item item{static_cast<size_t>(cursor - cursors.begin()), cursor->index++, std::move(*sample)};
  if (cursor->index < most)
    cursor->next = SKERRY_TRY(cursor->stream.next());
  return item;
}

} // namespace skerry
