// Detectors are exported with an empty function in place of their last steps, for which the runtime
// has a custom op.
#include "backends/tflite/legalize/detection_stubs.h"

#include "backends/tflite/legalize/implementations.h"
#include "backends/tflite/legalize/passes.h"
#include "flatbuffers/flexbuffers.h"
#include "support/text.h"

namespace skerry::legalize {

#define GEN_PASS_DEF_FUSEDETECTIONSTUBS
#include "backends/tflite/legalize/passes.h.inc"

Error fuseDetection(FuncOp function, DictionaryAttr attrs) {
  SKERRY_TRY(checkArity(function, 3, 4));
  flexbuffers::Builder options;
  size_t start = options.StartMap();
  auto addInteger = [&](const char *name) -> Error {
    auto attr = attrs.getAs<IntegerAttr>(name);
    if (!attr)
      return fail("the op needs the integer {0}", name);
    options.Int(name, isa<BoolAttr>(attr) ? cast<BoolAttr>(attr).getValue()
                                          : attr.getValue().getSExtValue());
    return Error::success();
  };
  for (const char *name : {"max_detections", "max_classes_per_detection", "num_classes"})
    SKERRY_TRY(addInteger(name));
  for (const char *name :
       {"nms_score_threshold", "nms_iou_threshold", "y_scale", "x_scale", "h_scale", "w_scale"}) {
    auto attr = attrs.getAs<FloatAttr>(name);
    if (!attr)
      return fail("the op needs the float {0}", name);
    options.Float(name, static_cast<float>(attr.getValueAsDouble()));
  }
  for (const char *name : {"detections_per_class", "use_regular_nms"})
    if (attrs.contains(name))
      SKERRY_TRY(addInteger(name));
  options.EndMap(start);
  options.Finish();
  setImplements(function, kDetection);
  becomeCustomOp(function, kDetection, options.GetBuffer());
  return Error::success();
}

namespace {

/// Gives a detector's function the shapes of the boxes, classes, scores and count that the op
/// finds, since the stub's own results are mere scalars.
void declareDetections(FuncOp function) {
  Type element = Float32Type::get(function.getContext());
  auto shaped = [&](ArrayRef<int64_t> shape) -> Type {
    return RankedTensorType::get(shape, element);
  };
  function.setType(FunctionType::get(function.getContext(), function.getArgumentTypes(),
                                     {shaped({1, kDynamicDim, 4}), shaped({1, kDynamicDim}),
                                      shaped({1, kDynamicDim}), shaped({1})}));
}

struct FuseDetectionStubs : impl::FuseDetectionStubsBase<FuseDetectionStubs> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<FuncOp>()) {
      auto call = function->getAttrOfType<tf_type::FuncAttr>(kImplements);
      if (!call || call.getName().getLeafReference() != kDetection)
        continue;
      if (function.getNumResults() == 4)
        declareDetections(function);
      if (Error error = fuseDetection(function, call.getAttrs())) {
        emitError(function.getLoc(),
                  formatted("{0} cannot become {1}: {2}\nExport the detector again.",
                            quote(function.getName()), kDetection, toString(std::move(error))));
        return signalPassFailure();
      }
    }
  }
};

} // namespace

} // namespace skerry::legalize
