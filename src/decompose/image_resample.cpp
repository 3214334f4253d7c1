// Resizes with wide filters. Along each axis, an element of the result is a weighted sum of a few
// taps, whose places and weights follow from the sizes.
#include "decompose/families.h"

#include <numbers>

namespace skerry::decompose {

using namespace tf;

namespace {

struct Tap {
  int64_t source;
  float weight;
};

using Taps = SmallVector<Tap>;

/// The taps of the result's element at an index, along an axis that goes from one size to another.
using Filter = function_ref<Taps(int64_t axis, int64_t index, int64_t from, int64_t to)>;

struct Kernel {
  StringRef name;
  float radius;
  double (*weigh)(double distance); // within the radius
};

} // namespace

static Outcome resample(TableOp op, Filter filter, Emitter &e) {
  Term image = e.cast(op.getOperand(0), DType::F32);
  for (int64_t axis : {1, 2}) {
    int64_t from = shapeOf(image)[axis], to = shapeOf(op.getResult())[axis];
    if (from < 1 || to < 1)
      return fail("it needs images of a fixed size, which --input can give");
    if (std::max(from, to) > 1 << 16)
      return fail("a side of its images is longer than 65536");
    SmallVector<Taps, 0> all;
    size_t most = 1;
    for (int64_t index = 0; index < to; ++index)
      most = std::max(most, all.emplace_back(filter(axis, index, from, to)).size());
    Ints sources;
    SmallVector<float> weights;
    for (Taps &taps : all) {
      taps.resize(most, {taps.empty() ? 0 : taps.back().source, 0});
      for (Tap tap : taps) {
        sources.push_back(std::clamp<int64_t>(tap.source, 0, from - 1));
        weights.push_back(tap.weight);
      }
    }
    Shape shape = {to, static_cast<int64_t>(most)};
    Term gathered = e.gather(image, e.reshape(e.integers(sources), shape), axis);
    shape.append(3 - axis, 1);
    image = e.make<SumOp>(
        {gathered * e.constant(Tensor::of<float>(shape, weights)), e.integer(axis + 1)});
  }
  return image;
}

static Taps normalized(Taps taps) {
  float total = 0;
  for (Tap tap : taps)
    total += tap.weight;
  for (Tap &tap : taps)
    tap.weight =
        std::abs(total) > 1000 * std::numeric_limits<float>::min() ? tap.weight / total : 0;
  return taps;
}

static float scaleOf(TableOp op, int64_t from, int64_t to) {
  int64_t ends = op.get<bool>("align_corners") && to > 1;
  return static_cast<float>(from - ends) / static_cast<float>(to - ends);
}

/// Keys' cubic convolution.
static double cubic(double x, double a) {
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a;
}

static Outcome bicubic(ResizeBicubicOp op, Emitter &e) {
  bool isCentred = op.getHalfPixelCenters();
  return resample(
      op,
      [&](int64_t, int64_t index, int64_t from, int64_t to) {
        float scale = scaleOf(op, from, to),
              place = isCentred ? (index + 0.5F) * scale - 0.5F : index * scale;
        auto base = static_cast<int64_t>(std::floor(place));
        double fraction = std::nearbyint((place - base) * 1024) /
                          1024; // TensorFlow looks its weights up in a table
        Taps taps;
        for (int64_t source = base - 1; source <= base + 2; ++source)
          if (!isCentred || (source >= 0 && source < from))
            taps.push_back({source, static_cast<float>(cubic(std::abs(source - base - fraction),
                                                             isCentred ? -0.5 : -0.75))});
        return isCentred ? normalized(taps) : taps;
      },
      e);
}

static Outcome area(ResizeAreaOp op, Emitter &e) {
  return resample(
      op,
      [&](int64_t, int64_t index, int64_t from, int64_t to) {
        float scale = scaleOf(op, from, to), begin = index * scale, end = (index + 1) * scale;
        Taps taps;
        for (auto source = static_cast<int64_t>(begin); source < end; ++source)
          taps.push_back(
              {source,
               (std::min<float>(source + 1, end) - std::max<float>(source, begin)) / scale});
        return taps;
      },
      e);
}

template <int Radius>
static double lanczos(double x) {
  double angle = std::numbers::pi * x;
  return x <= 1e-3 ? 1 : Radius * std::sin(angle) * std::sin(angle / Radius) / (angle * angle);
}

constexpr Kernel kKernels[] = {
    {"box", 1, [](double x) { return x < 0.5    ? 1
                                     : x == 0.5 ? 0.5
                                                : 0; }},
    {"triangle", 1, [](double x) { return 1 - x; }},
    {"gaussian", 1.5, [](double x) { return x < 1.5 ? std::exp(-2 * x * x) : 0; }},
    {"keyscubic", 2, [](double x) { return cubic(x, -0.5); }},
    {"mitchellcubic", 2,
     [](double x) {
       return x < 1 ? (7.0 / 6 * x - 2) * x * x + 8.0 / 9
                    : ((-7.0 / 18 * x + 2) * x - 10.0 / 3) * x + 16.0 / 9;
     }},
    {"lanczos1", 1, lanczos<1>},
    {"lanczos3", 3, lanczos<3>},
    {"lanczos5", 5, lanczos<5>},
};

static Outcome scaleAndTranslate(ScaleAndTranslateOp op, Emitter &e) {
  std::optional<Tensor> scales = findConstant(op.getScale()),
                        shifts = findConstant(op.getTranslation());
  const Kernel *kernel = llvm::find_if(kKernels, [&](const Kernel &each) {
    return op.getKernelType().equals_insensitive(each.name);
  });
  if (!scales || !shifts || scales->count() != 2 || shifts->count() != 2 ||
      kernel == std::end(kKernels) ||
      !llvm::all_of(scales->values<float>(), [](float scale) { return scale > 1e-6F; }))
    return fail("it needs images of a fixed size, a constant scale and a known kernel");
  return resample(
      op,
      [&](int64_t axis, int64_t index, int64_t from, int64_t) {
        float step = 1 / scales->values<float>()[axis - 1],
              place = (index + 0.5F) * step - step * shifts->values<float>()[axis - 1];
        float width = op.getAntialias() ? std::max(step, 1.0F) : 1, reach = kernel->radius * width;
        Taps taps;
        if (!(place >= 0 && place <= from))
          return taps;
        for (auto source = static_cast<int64_t>(std::max(std::ceil(place - reach - 0.5F), 0.0F));
             source < from && source <= place + reach - 0.5F; ++source)
          taps.push_back(
              {source, static_cast<float>(kernel->weigh(std::min(
                           std::abs(source + 0.5F - place) * (1 / width), kernel->radius)))});
        return normalized(taps);
      },
      e);
}

void addResampleDecompositions(Rules &rules) {
  rules.add(bicubic);
  rules.add(area);
  rules.add(scaleAndTranslate);
}

} // namespace skerry::decompose
