// Makes loops, branches and variables carry integers, where their floats all come from integers or
// all become integers. That rounds nothing which was exact before.
#include "backends/tflite/quantize/carriers.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/propagation.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_type/types.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_QUANTIZECARRIERS
#include "backends/tflite/quantize/passes.h.inc"

namespace {

using namespace tfl;

double stepOf(QuantizedType type) { return quantParamsOf(type).scales.front(); }

/// The numbers of a float constant, or of a quantized one.
std::optional<Tensor> findReals(Value value) {
  auto constant = value.getDefiningOp<PseudoQconstOp>();
  std::optional<Tensor> integers = constant ? toTensor(constant->getAttr("value")) : std::nullopt;
  if (integers && quantizedTypeOf(value))
    return kernels::dequantize(*integers, quantParamsOf(quantizedTypeOf(value)));
  return isFloat32(value) ? findConstant(value) : std::nullopt;
}

/// A source of a carrier that can be made in any type: a constant, or a FILL with one.
struct Initializer {
  static std::optional<Initializer> of(Value source) {
    if (Value integers = findQuantizedSource(source))
      source = integers;
    auto fill = source.getDefiningOp<FillOp>();
    std::optional<Tensor> reals = findReals(fill ? fill.getInput() : source);
    return reals ? std::optional(Initializer{*reals, fill}) : std::nullopt;
  }

  Value create(OpBuilder &builder, Value source, QuantizedType type) {
    Value integers = createQuantize(builder, createConstant(builder, source.getLoc(), reals), type);
    if (!fill)
      return integers;
    Type filled = cast<TensorType>(source.getType()).clone(type);
    return tf::create<FillOp>(builder, fill.getLoc(), filled, {fill.getDims(), integers})
        .getResult();
  }

  Tensor reals;
  FillOp fill; // may be null
};

bool isModelInput(Value value) {
  auto function = dyn_cast<FuncOp>(value.getParentRegion()->getParentOp());
  return isa<BlockArgument>(value) && function && function.isPublic();
}

/// What is found at the sources or at the sinks of a carrier.
struct Ends {
  SmallVector<QuantizedType> types;
  bool hasFloatOp = false, hasPort = false;
  Range constants;
};

Ends describeSources(const Carrier &carrier) {
  Ends ends;
  for (OpOperand *source : carrier.sources) {
    Value value = source->get();
    if (std::optional<Initializer> initializer = Initializer::of(value)) {
      Range range = kernels::findRanges(initializer->reals).front();
      ends.constants = ends.constants.joined(range);
      ends.hasFloatOp |= !range.isFinite();
    } else if (Value integers = findQuantizedSource(value)) {
      ends.types.push_back(quantizedTypeOf(integers));
    } else {
      (isModelInput(value) ? ends.hasPort : ends.hasFloatOp) = true;
    }
  }
  return ends;
}

Ends describeSinks(const Carrier &carrier) {
  Ends ends;
  for (OpOperand *sink : carrier.sinks) {
    Operation *user = sink->getOwner();
    if (isa<QuantizeOp>(user) && quantizedTypeOf(user->getResult(0)))
      ends.types.push_back(quantizedTypeOf(user->getResult(0)));
    else if (!isa<ShapeOp, RankOp>(user))
      (isa<func::ReturnOp>(user) ? ends.hasPort : ends.hasFloatOp) = true;
  }
  return ends;
}

/// A type that holds all of `types` and leaves each a fair number of steps, or null.
QuantizedType unite(ArrayRef<QuantizedType> types) {
  QuantizedType all = findSpanningType(types, Range());
  auto suits = [&](QuantizedType type) { return !isFarCoarser(all, type); };
  return all && llvm::all_of(types, suits) ? all : nullptr;
}

QuantizedType chooseType(const Carrier &carrier) {
  Ends sources = describeSources(carrier), sinks = describeSinks(carrier);
  auto types = llvm::concat<QuantizedType>(sources.types, sinks.types);
  if (!llvm::all_equal(llvm::map_to_vector(types, [](Type type) { return toDType(type); })))
    return nullptr;
  QuantizedType ofSinks = sinks.hasFloatOp || sinks.hasPort ? nullptr : unite(sinks.types);
  if (sources.hasFloatOp || (sources.hasPort && sinks.hasFloatOp))
    return ofSinks;
  if (sources.hasPort) // only its users tell its range
    sources.types.append(sinks.types);
  QuantizedType ofSources = unite(sources.types);
  if (!ofSources || !covers(ofSources, sources.constants))
    return ofSinks;
  return ofSinks && stepOf(ofSinks) < stepOf(ofSources) ? ofSinks : ofSources;
}

/// The handle of a variable states the type of its contents.
void retypeHandle(Operation *access, Value contents) {
  if (isa_and_present<ReadVariableOp, AssignVariableOp>(access))
    access->getOperand(0).setType(
        cast<TensorType>(access->getOperand(0).getType())
            .clone(makeResourceType(cast<TensorType>(contents.getType())).getElementType()));
}

void retype(const Carrier &carrier, QuantizedType type) {
  OpBuilder builder(type.getContext());
  for (OpOperand *source : carrier.sources) {
    builder.setInsertionPoint(source->getOwner());
    std::optional<Initializer> initializer = Initializer::of(source->get());
    source->set(initializer ? initializer->create(builder, source->get(), type)
                            : createQuantize(builder, source->get(), type));
    retypeHandle(source->getOwner(), source->get());
  }
  for (Value value : carrier.values) {
    value.setType(cast<TensorType>(value.getType()).clone(type));
    retypeHandle(value.getDefiningOp(), value);
  }
  for (OpOperand *sink : carrier.sinks) {
    builder.setInsertionPoint(sink->getOwner());
    if (!isa<ShapeOp, RankOp>(sink->getOwner()))
      sink->set(createDequantize(builder, sink->get()));
  }
}

struct QuantizeCarriers : impl::QuantizeCarriersBase<QuantizeCarriers> {
  using Base::Base;

  void runOnOperation() override {
    bool hasChanged = false;
    for (const Carrier &carrier : findCarriers(getOperation()))
      if (QuantizedType type = chooseType(carrier)) {
        retype(carrier, type);
        hasChanged = true;
      }
    if (!hasChanged)
      return;
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      if (function.isExternal())
        continue;
      function.setType(FunctionType::get(&getContext(), function.front().getArgumentTypes(),
                                         function.back().getTerminator()->getOperandTypes()));
      mergeRequantizations(function);
      foldQuantizedConstants(function, /*withFloatScales=*/false);
    }
  }
};

} // namespace

} // namespace skerry::quantize
