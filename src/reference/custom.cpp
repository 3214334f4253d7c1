// The custom ops that LiteRT runs as it comes.
#include "kernels/search.h"
#include "reference/builtins.h"
#include "reference/window.h"

#include <flatbuffers/flexbuffers.h>

namespace skerry::reference {

namespace {

Computed transposeConvWithBias(const BuiltinCall &call) {
  ArrayRef<Tensor> in = call.operands;
  if (in.size() != 3)
    return shapesDoNotFit();
  auto [window, shape] =
      SKERRY_TRY(readTransposeConvWithBias(call.op, in[0].shape(), in[1].shape()));
  return convolveTransposed(window, shape, in[0], in[1], in[2], {});
}

/// The last step of an SSD: boxes relative to anchors and their scores become the best detections.
class Detector {
public:
  Detector(flexbuffers::Map options, ArrayRef<Tensor> in)
      : options(options), count(in[1].shape()[1]), columns(in[1].shape()[2]),
        classes(options["num_classes"].AsInt64()), scores(in[1].values<float>()) {
    ArrayRef<float> codes = in[0].values<float>(), anchors = in[2].values<float>();
    float scales[] = {number("y_scale"), number("x_scale"), number("h_scale"), number("w_scale")};
    boxes.resize(4 * count);
    for (int64_t box : llvm::seq(count)) {
      const float *code = &codes[box * in[0].shape()[2]], *anchor = &anchors[4 * box];
      for (int64_t axis : {0, 1}) {
        float centre = code[axis] / scales[axis] * anchor[axis + 2] + anchor[axis];
        float half = std::exp(code[axis + 2] / scales[axis + 2]) * anchor[axis + 2] / 2;
        boxes[4 * box + axis] = centre - half;
        boxes[4 * box + axis + 2] = centre + half;
      }
    }
  }

  Computed detect() const {
    int64_t most = options["max_detections"].AsInt32();
    if (classes < 1 || classes > columns || most < 0 ||
        options["max_classes_per_detection"].AsInt64() != 1)
      return {};
    std::vector<Detection> found =
        options["use_regular_nms"].AsBool() ? detectByClass() : detectBestClass(most);
    int64_t valid = std::min(std::ssize(found), most);
    auto field = [&](ArrayRef<int64_t> shape, int64_t width, auto read) {
      return Tensor::generate<float>(shape, [&](int64_t i) {
        return i / width < valid ? static_cast<float>(read(found[i / width], i % width)) : 0;
      });
    };
    return Tensors{
        field({1, most, 4}, 4, [&](Detection one, int64_t i) { return boxes[4 * one.box + i]; }),
        field({1, most}, 1, [](Detection one, int64_t) { return one.label; }),
        field({1, most}, 1, [](Detection one, int64_t) { return one.score; }),
        Tensor::vector<float>(static_cast<float>(valid))};
  }

private:
  struct Detection {
    int64_t box, label;
    float score;
  };

  float number(const char *name) const { return options[name].AsFloat(); }

  /// Without the background, which comes first.
  ArrayRef<float> scoresOf(int64_t box) const {
    return scores.slice(box * columns, columns).take_back(classes);
  }

  void select(int64_t most, function_ref<int64_t(int64_t)> labelOf,
              std::vector<Detection> &found) const {
    SmallVector<float> own;
    for (int64_t box : llvm::seq(count))
      own.push_back(scoresOf(box)[labelOf(box)]);
    kernels::Suppression rule{most, number("nms_iou_threshold"),
                              std::nextafter(number("nms_score_threshold"), -INFINITY)};
    for (auto [box, score] : rule.select(boxes, own))
      found.push_back({box, labelOf(box), score});
  }

  std::vector<Detection> detectBestClass(int64_t most) const {
    std::vector<Detection> found;
    select(
        most, [&](int64_t box) { return llvm::max_element(scoresOf(box)) - scoresOf(box).begin(); },
        found);
    return found;
  }

  std::vector<Detection> detectByClass() const {
    auto perClass = options["detections_per_class"];
    std::vector<Detection> found;
    for (int64_t label : llvm::seq(classes))
      select(perClass.IsNull() ? 100 : perClass.AsInt64(), [&](int64_t) { return label; }, found);
    llvm::sort(found, [](Detection one, Detection other) {
      return std::tie(other.score, one.label, one.box) <
             std::tie(one.score, other.label, other.box);
    });
    return found;
  }

  flexbuffers::Map options;
  int64_t count, columns, classes;
  ArrayRef<float> scores;
  std::vector<float> boxes;
};

Computed detect(StringRef options, const BuiltinCall &call) {
  ArrayRef<Tensor> in = call.operands;
  if (in.size() != 3 || call.resultTypes.size() != 4 || in[0].rank() != 3 || in[1].rank() != 3 ||
      in[0].shape().take_front(2) != in[1].shape().take_front(2) || in[0].shape()[0] != 1 ||
      in[0].shape()[2] < 4 || in[2].count() != 4 * in[0].shape()[1])
    return shapesDoNotFit();
  std::vector<uint8_t> aligned(options.bytes_begin(), options.bytes_end());
  if (!flexbuffers::VerifyBuffer(aligned.data(), aligned.size()))
    return fail("its options are malformed");
  return Detector(flexbuffers::GetRoot(aligned).AsMap(), in).detect();
}

Computed custom(tfl::CustomOp op, const BuiltinCall &call) {
  StringRef options = op.get<tfl::ConstBytesAttr>("custom_option").getBytes();
  if (op.getCustomCode() == kTransposeConvWithBias)
    return transposeConvWithBias(call);
  return op.getCustomCode() == "TFLite_Detection_PostProcess" ? detect(options, call) : Computed();
}

} // namespace

void addCustomKernels(Builtins &table) { table.layers.add(custom); }

} // namespace skerry::reference
