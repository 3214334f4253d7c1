#include "kernels/resize.h"

#include "kernels/parallel.h"
#include "kernels/slicing.h"

#include <cmath>

namespace skerry::kernels {

namespace {

float scaleOf(int64_t from, int64_t to, PixelGrid grid) {
  int64_t margin = grid.alignsCorners && to > 1;
  return static_cast<float>(from - margin) / static_cast<float>(to - margin);
}

/// The two pixels that a new one lies between, and how far it is from the first.
struct Between {
  int64_t low, high;
  float weight;
};

std::vector<Between> findNeighbours(int64_t from, int64_t to, PixelGrid grid) {
  std::vector<Between> all;
  float scale = scaleOf(from, to, grid), half = grid.hasHalfPixelCenters ? 0.5F : 0;
  auto inside = [&](float place) { return std::clamp<int64_t>(std::lround(place), 0, from - 1); };
  for (int64_t i = 0; i < to; ++i) {
    float place = (static_cast<float>(i) + half) * scale - half;
    all.push_back({inside(std::floor(place)), inside(std::ceil(place)), place - std::floor(place)});
  }
  return all;
}

Tensor pickNearest(const Tensor &image, int64_t axis, int64_t to, PixelGrid grid) {
  int64_t from = image.shape()[axis];
  float scale = scaleOf(from, to, grid), half = grid.hasHalfPixelCenters ? 0.5F : 0;
  Ints nearest;
  for (int64_t i = 0; i < to; ++i) {
    float place = (static_cast<float>(i) + half) * scale;
    nearest.push_back(
        std::min<int64_t>(std::lround(grid.alignsCorners ? place : std::floor(place)), from - 1));
  }
  return gather(image, axis, nearest).value_or(image);
}

} // namespace

Tensor resizeBilinear(const Tensor &image, int64_t height, int64_t width, PixelGrid grid) {
  ArrayRef<int64_t> from = image.shape();
  std::vector<Between> rows = findNeighbours(from[1], height, grid),
                       columns = findNeighbours(from[2], width, grid);
  int64_t channels = from[3];
  const float *values = image.values<float>().begin();
  auto fillRow = [&](int64_t index, float *target) {
    Between row = rows[index % height];
    const float *top = values + (index / height * from[1] + row.low) * from[2] * channels;
    const float *bottom = top + (row.high - row.low) * from[2] * channels;
    for (Between column : columns) {
      int64_t left = column.low * channels, right = column.high * channels;
      for (int64_t i = 0; i < channels; ++i) {
        float above = top[left + i] + (top[right + i] - top[left + i]) * column.weight;
        float below = bottom[left + i] + (bottom[right + i] - bottom[left + i]) * column.weight;
        *target++ = above + (below - above) * row.weight;
      }
    }
  };
  return generateRows<float>({from[0], height, width, channels}, from[0] * height, 4, fillRow);
}

Tensor resizeNearest(const Tensor &image, int64_t height, int64_t width, PixelGrid grid) {
  // What lies between the two steps is no larger than the image or the result.
  return height < image.shape()[1]
             ? pickNearest(pickNearest(image, 1, height, grid), 2, width, grid)
             : pickNearest(pickNearest(image, 2, width, grid), 1, height, grid);
}

} // namespace skerry::kernels
