// MLIR's core, for the layers from here up.
#pragma once

#include "support/error.h"
#include "tensor/tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"

namespace skerry {

using namespace mlir;
using func::FuncOp;

static_assert(kDynamicDim == ShapedType::kDynamic);

} // namespace skerry
