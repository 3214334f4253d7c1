// Raises an op by its family's function, between the conversions that its quantized values need.
#include "frontends/tflite/raise/raise.h"

#include "dialects/tfl/builtin.h"
#include "dialects/tfl/quantize_pairs.h"
#include "dialects/tfl/versions.h"
#include "frontends/tflite/raise/call.h"
#include "frontends/tflite/raise/passes.h"
#include "reference/builtins.h"
#include "reference/evaluate.h"

namespace skerry::raising {

#define GEN_PASS_DEF_RAISEOPERATORS
#include "frontends/tflite/raise/passes.h.inc"

using namespace tfl;
using reference::hasScale;

static Type storedTypeLike(Value value) {
  return makeTensorType(findShape(value), toElementType(value.getContext(), storedTypeOf(value)));
}

static Value castTo(Type type, Value value, Emitter &e) {
  auto builder = OpBuilder(e.getContext());
  builder.setInsertionPointToEnd(&e.getDraft());
  return UnrealizedConversionCastOp::create(builder, e.getLoc(), type, value).getResult(0);
}

Term toStored(Value value, Emitter &e) {
  if (!hasScale(value))
    return e.term(value);
  if (auto cast = value.getDefiningOp<UnrealizedConversionCastOp>())
    return e.term(cast.getOperand(0));
  std::optional<Tensor> constant = findConstant(value);
  return constant ? e.constant(constant->reinterpreted(storedTypeOf(value)))
                  : e.term(castTo(storedTypeLike(value), value, e));
}

Value fromStored(Value stored, Value result, Emitter &e) {
  return hasScale(result)
             ? castTo(makeTensorType(findShape(stored), getElementTypeOrSelf(result)), stored, e)
             : stored;
}

void dropQuantizedTypes(FuncOp function) {
  function.walk([](Block *block) {
    for (Value argument : llvm::make_filter_range(block->getArguments(), hasScale))
      argument.setType(storedTypeLike(argument));
    for (Operation &op : *block)
      for (Value result : llvm::make_filter_range(op.getResults(), hasScale))
        result.setType(storedTypeLike(result));
  });
  function.walk([](UnrealizedConversionCastOp cast) {
    cast->replaceAllUsesWith(cast->getOperands());
    cast->erase();
  });
  function.setType(FunctionType::get(function.getContext(), function.front().getArgumentTypes(),
                                     function.front().back().getOperandTypes()));
}

SmallVector<Value> Call::as(const OpSpec &spec, ValueRange inputs, ArrayRef<Attr> attrs) const {
  return e.makeAll(spec, resultTypes, inputs, attrs, TableOp(op));
}

Term clamp(Term x, double low, double high) {
  return apply<tf::MinimumOp>(apply<tf::MaximumOp>(x, low), high);
}

Term clampAsFused(Term x, TableOp op) {
  auto [low, high] = reference::findBounds(op).value_or(kernels::Bounds());
  if (low == 0)
    return high == 6 ? apply<tf::Relu6Op>(x) : apply<tf::ReluOp>(x);
  return std::isinf(low) ? x : clamp(x, low, high);
}

namespace {

Expected<quant::UniformQuantizedType> readScale(Value value) {
  if (auto type = dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(value)))
    return type;
  return fail("a computed tensor has several scales");
}

Expected<Term> dequantize(Value value, Emitter &e) {
  Term stored = toStored(value, e);
  if (!hasScale(value))
    return stored;
  if (std::optional<Tensor> constant = findConstant(stored))
    return e.constant(SKERRY_TRY(decode(value, *constant)));
  quant::UniformQuantizedType type = SKERRY_TRY(readScale(value));
  return (e.cast(stored, DType::F32) - static_cast<double>(type.getZeroPoint())) * type.getScale();
}

/// Halves are rounded away from zero.
Expected<Value> quantize(Term real, Value result) {
  quant::UniformQuantizedType type = SKERRY_TRY(readScale(result));
  Emitter &e = *real.emitter;
  Term steps = e.cast(real, DType::F32) / type.getScale();
  steps = e.select(apply<tf::LessOp>(steps, 0.0), apply<tf::CeilOp>(steps - 0.5),
                   apply<tf::FloorOp>(steps + 0.5));
  steps = apply<tf::MaximumOp>(steps + static_cast<double>(type.getZeroPoint()),
                               static_cast<double>(type.getStorageTypeMin()));
  return e.cast(apply<tf::MinimumOp>(steps, static_cast<double>(type.getStorageTypeMax())),
                storedTypeOf(result));
}

SmallVector<Value> listQuantized(Operation *op) {
  SmallVector<Value> values(llvm::make_filter_range(op->getOperands(), hasScale));
  llvm::append_range(values, llvm::make_filter_range(op->getResults(), hasScale));
  return values;
}

/// Whether `op` only moves, compares or picks among stored integers.
bool staysInIntegers(TableOp op) {
  Operation *kind = op.getOperation();
  const Builtin &builtin = *Builtin::of(kind);
  if (isa<CastOp>(kind)) // whose kernel ignores scales
    return true;
  if (llvm::any_of(op->getResults(), isFloat32))
    return false;
  if (builtin.movesData || isa<ArgMaxOp, ArgMinOp, ReadVariableOp, AssignVariableOp>(kind))
    return true;
  bool picks = builtin.scales == Scales::Same &&
               !isa<AveragePool2DOp, ResizeBilinearOp, SpaceToBatchNdOp>(kind);
  return picks && op.get<StringRef>("fused_activation_function", "NONE") == "NONE" &&
         llvm::all_equal(llvm::map_range(listQuantized(kind),
                                         [](Value value) { return getElementTypeOrSelf(value); }));
}

const Raisings &getRaisings() {
  static const Raisings all = [] {
    Raisings table;
    addLayers(table);
    addRecurrentLayers(table);
    addCounterparts(table);
    return table;
  }();
  return all;
}

Outcome raise(TableOp op, Emitter &e) {
  if (hasUnknownVersion(op))
    return fail("its version is newer than skerry");
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>) &&
      !isa<ReadVariableOp, AssignVariableOp>(op.getOperation()))
    return fail("{0}", Rules::kUnknownRank);
  bool isStored = Builtin::of(op) && staysInIntegers(op);
  Call call{op, e};
  for (Value operand : op->getOperands())
    call.operands.push_back(isOmitted(operand) ? e.term(nullptr)
                            : isStored         ? toStored(operand, e)
                                               : SKERRY_TRY(dequantize(operand, e)));
  for (Value result : op->getResults()) {
    auto scale = dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(result));
    call.zero = isStored && scale ? static_cast<double>(scale.getZeroPoint()) : 0;
    Type element = !hasScale(result) ? getElementTypeOrSelf(result)
                                     : toElementType(e.getContext(),
                                                     isStored ? storedTypeOf(result) : DType::F32);
    call.resultTypes.push_back(UnrankedTensorType::get(element));
  }
  Outcome outcome = getRaisings().find(op).front()(op, call);
  if (!outcome.replacements)
    return outcome;
  for (auto [value, result] : llvm::zip(*outcome.replacements, op->getResults())) {
    if (!op->hasAttr(kStateName))
      value = clampAsFused(e.term(value), op);
    if (hasScale(result) && !isStored)
      value = SKERRY_TRY(quantize(e.term(value), result));
    value = fromStored(value, result, e);
  }
  return outcome;
}

Outcome expandSparse(TableOp op, Emitter &e) {
  std::optional<Tensors> dense = SKERRY_TRY(evaluate(op, {}));
  return dense ? fromStored(e.constant(dense->front()), op.getResult(), e) : Outcome();
}

/// Gives the results of `op` the shapes that raising it would, and replaces it if they are known
/// sizes.
Outcome refine(TableOp op, Emitter &e) {
  auto isSizes = [](Value value) {
    return kIndexTypes.contains(dtypeOf(value)) && isRanked(value) && rankOf(value) <= 2;
  };
  if (op->getNumResults() == 0 ||
      (llvm::all_of(op->getResults(), hasStaticShape) && !isSizes(op.getResult())))
    return {};
  Emitter scratch(op);
  Outcome raised = raise(op, scratch);
  if (!raised.replacements || !scratch.getProblem().empty())
    return {};
  for (auto [value, result] : llvm::zip(*raised.replacements, op->getResults()))
    Value(result).setType(refineType(
        result.getType(), makeTensorType(findShape(value), getElementTypeOrSelf(result))));
  std::optional<Tensor> sizes = findConstant(raised.replacements->front());
  return sizes && op->getNumResults() == 1 && isSizes(op.getResult()) &&
                 sizes->count() <= 2 * kMaxRank
             ? e.constant(*sizes)
             : Outcome();
}

/// Rules that raise an op, or only refine it if it `isKept`.
Rules makeRules(bool (*isKept)(TableOp)) {
  Rules rules;
  for (const OpSpec &spec : kOps)
    if (!getRaisings().find(&spec).empty())
      rules.anyRank.add(
          spec, [=](TableOp op, Emitter &e) { return isKept(op) ? refine(op, e) : raise(op, e); });
  return rules;
}

bool computesQuantized(TableOp op) {
  return op->getNumResults() == 1 && hasScale(op.getResult()) && Builtin::of(op) &&
         !staysInIntegers(op) && !op->hasAttr(kStateName);
}

void addSparseRules(Rules &rules) {
  rules.anyRank.add<PseudoSparseConstOp, PseudoSparseQconstOp>(expandSparse);
  rules.anyRank.add<DensifyOp>([](TableOp op, Emitter &) { return op.getOperand(0); });
}

struct RaiseOperators : impl::RaiseOperatorsBase<RaiseOperators> {
  using Base::Base;

  void runOnOperation() override {
    Rules rules = makeRules(keepsQuantized ? computesQuantized : [](TableOp) { return false; });
    addSparseRules(rules);
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace

const Rules &getRules() {
  static const Rules all = makeRules([](TableOp) { return false; });
  return all;
}

LogicalResult refineShapes(FuncOp function) {
  Rules rules = makeRules([](TableOp) { return true; });
  rules.folds = false;
  return rules.applyTo(function);
}

} // namespace skerry::raising
