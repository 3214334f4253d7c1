// Colour spaces and adjustments, on images whose last axis holds three channels.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

static Term channel(Term image, int64_t index) {
  return image.emitter->slice(image, rankOf(image) - 1, index, index + 1);
}

static Term clampToUnit(Term x) { return apply<MaximumOp>(apply<MinimumOp>(x, 1.0), 0.0); }

namespace {

/// A colour as its hue, from 0 to 1, and the values of its brightest and darkest channels.
struct Color {
  Term hue, high, low;

  static Color of(Term rgb) {
    Emitter &e = *rgb.emitter;
    Term red = channel(rgb, 0), green = channel(rgb, 1), blue = channel(rgb, 2);
    Term high = apply<MaximumOp>(apply<MaximumOp>(red, green), blue),
         low = apply<MinimumOp>(apply<MinimumOp>(red, green), blue), range = high - low;
    Term turn = e.select(
        apply<EqualOp>(red, high), green - blue,
        e.select(apply<EqualOp>(green, high), blue - red + 2 * range, red - green + 4 * range));
    Term hue = apply<DivNoNanOp>(turn, 6 * range);
    return {e.select(apply<LessOp>(hue, 0.0), hue + 1.0, hue), high, low};
  }

  static Color withSaturation(Term hue, Term saturation, Term high) {
    return {hue, high, high - saturation * high};
  }

  Term saturation() const {
    Emitter &e = *hue.emitter;
    return e.select(apply<GreaterOp>(high, 0.0), apply<DivNoNanOp>(high - low, high),
                    e.number(0, dtypeOf(hue)));
  }

  /// Each channel is a trapezoid over the hue.
  Term toRgb() const {
    Emitter &e = *hue.emitter;
    auto each = [&](ArrayRef<int64_t> numbers) {
      return e.cast(e.integers(numbers), dtypeOf(hue));
    };
    Term shares = apply<AbsOp>(hue * 6.0 - each({3, 2, 4})) * each({1, -1, -1}) + each({-1, 2, 2});
    return low + (high - low) * clampToUnit(shares);
  }
};

} // namespace

static Term toHsv(Term rgb) {
  Color color = Color::of(rgb);
  return rgb.emitter->concat({color.hue, color.saturation(), color.high}, -1);
}

static Term fromHsv(Term hsv) {
  return Color::withSaturation(channel(hsv, 0), channel(hsv, 1), channel(hsv, 2)).toRgb();
}

static Term adjustHue(Term rgb, Term delta) {
  Color color = Color::of(rgb);
  Term turned = color.hue + rgb.emitter->cast(delta, dtypeOf(rgb));
  color.hue = turned - apply<FloorOp>(turned);
  return color.toRgb();
}

static Term adjustSaturation(Term rgb, Term scale) {
  Color color = Color::of(rgb);
  Term saturation = clampToUnit(color.saturation() * rgb.emitter->cast(scale, dtypeOf(rgb)));
  return Color::withSaturation(color.hue, saturation, color.high).toRgb();
}

static Term adjustContrast(Term images, Term factor) {
  Emitter &e = *images.emitter;
  Term mean = e.make<MeanOp>({images, e.integers({-3, -2})}, {{"keep_dims", true}});
  return (images - mean) * e.cast(factor, dtypeOf(images)) + mean;
}

void addColorDecompositions(Rules &rules) {
  rules.add<RGBToHSVOp>(formula(toHsv));
  rules.add<HSVToRGBOp>(formula(fromHsv));
  rules.add<AdjustHueOp>(formula(adjustHue));
  rules.add<AdjustSaturationOp>(formula(adjustSaturation));
  rules.add<AdjustContrastv2Op>(formula(adjustContrast));
}

} // namespace skerry::decompose
