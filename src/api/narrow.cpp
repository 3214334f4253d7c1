#include "api/narrow.h"

#include "dialects/node_names.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_type/constants.h"
#include "kernels/cast.h"

namespace skerry {

static bool isWide(Type type) {
  return type.walk([](Float64Type) { return WalkResult::interrupt(); }).wasInterrupted();
}

/// The results of these depend on the bits of a number, or on how many it has.
static bool needsAllBits(Operation *op) {
  using namespace tf;
  return isa<BitcastOp, DecodeRawOp, NextAfterOp, StatelessRandomUniformOp,
             StatelessRandomUniformV2Op, StatelessRandomNormalOp, StatelessRandomNormalV2Op,
             StatelessTruncatedNormalOp, StatelessTruncatedNormalV2Op>(op) &&
         (llvm::any_of(op->getOperandTypes(), isWide) ||
          llvm::any_of(op->getResultTypes(), isWide));
}

/// Why float32 cannot stand for these numbers, or nothing. Tiny ones beside larger ones, as in the
/// tail of a window, are only rounded.
static StringRef findMisfit(ArrayRef<double> numbers) {
  double largest = 0;
  for (double number : numbers)
    if (std::isfinite(number))
      largest = std::max(largest, std::abs(number));
  if (largest > std::numeric_limits<float>::max())
    return "it holds a number that is too large for float32";
  if (largest > 0 && largest < std::numeric_limits<float>::min())
    return "it holds a number that is too small for float32";
  return {};
}

Error narrowFloats(ModuleOp module) {
  MLIRContext *context = module.getContext();
  StringRef misfit;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Float64Type) { return Float32Type::get(context); });
  replacer.addReplacement([&](Attribute attr) -> AttrTypeReplacer::ReplaceFnResult<Attribute> {
    if (isa<FloatAttr>(attr)) // which is a setting of an op
      return std::pair(attr, WalkResult::skip());
    std::optional<Tensor> tensor = toTensor(attr);
    if (!tensor)
      return std::nullopt;
    bool isReal = tensor->dtype() == DType::F64;
    if (isReal || tensor->dtype() == DType::C128) {
      Tensor parts(DType::F64, {tensor->count() * (isReal ? 1 : 2)}, tensor->storage());
      misfit = misfit.empty() ? findMisfit(parts.values<double>()) : misfit;
      attr = toAttribute(context, Tensor(isReal ? DType::F32 : DType::C64, tensor->shape(),
                                         kernels::cast(parts, DType::F32).storage()));
    }
    return std::pair(attr, WalkResult::skip());
  });

  Operation *obstacle = nullptr;
  module.walk([&](Operation *op) {
    bool isExact = needsAllBits(op);
    replacer.replaceElementsIn(op, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
    obstacle = isExact || !misfit.empty() ? op : nullptr;
    return obstacle ? WalkResult::interrupt() : WalkResult::advance();
  });
  if (!obstacle)
    return Error::success();
  return fail("{0}: {1}\nChange it to float32 in the model, or leave out --narrow.",
              describePlace(obstacle->getLoc()),
              misfit.empty() ? "it would give other numbers in float32" : misfit);
}

} // namespace skerry
