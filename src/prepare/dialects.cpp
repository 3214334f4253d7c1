#include "prepare/dialects.h"

#include "dialects/mhlo/attributes.h"
#include "dialects/quantfork/ops.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/ops.h"
#include "dialects/tf_executor/ops.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tfl/ops.h"
#include "reference/evaluate.h"
#include "shapes/verifiers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Quant/IR/Quant.h"

namespace skerry {

void registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, func::FuncDialect, tf::TfDialect, tf_type::TfTypeDialect,
                  tf_executor::TfExecutorDialect, tf_saved_model::TfSavedModelDialect,
                  tf_device::TfDeviceDialect, tfl::TflDialect, quant::QuantDialect,
                  quantfork::QuantforkDialect, mhlo::MhloDialect>();
  func::registerInlinerExtension(registry);
  registerFolding(registry);
  registerShapeVerifiers(registry);
}

} // namespace skerry
