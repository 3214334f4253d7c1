#include "dialects/table/constraints.h"

#include "dialects/table/hooks.h"
#include "dialects/tf_type/constants.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

using Kind = Constraint::Kind;

void addConstraints(MLIRContext *context, ArrayRef<Constraint> table) {
  while (!table.empty()) {
    const OpSpec *op = table.front().op;
    ArrayRef<Constraint> own =
        table.take_while([&](const Constraint &next) { return next.op == op; });
    OpHooks::of(op->nameIn(context)).constraints = own;
    table = table.drop_front(own.size());
  }
}

/// The operands or results called `name`; none if that is an attribute.
static ValueRange valuesNamed(TableOp op, StringRef name) {
  for (auto [index, arg] : llvm::enumerate(op.getSpec().operands))
    if (arg.name == name)
      return op.getOperandGroup(index);
  for (auto [index, arg] : llvm::enumerate(op.getSpec().results))
    if (arg.name == name)
      return op.getResultGroup(index);
  return {};
}

/// A constant has a shape even if its type does not say so.
static std::optional<Shape> findKnownShape(Value value) {
  if (!isConstant(value) || cast<TensorType>(value.getType()).hasStaticShape())
    return findShape(value);
  auto elements = value.getDefiningOp()->getAttrOfType<ElementsAttr>("value");
  return elements ? std::optional(Shape(elements.getShapedType().getShape())) : std::nullopt;
}

/// The numbers in the attribute `name`, or in those of the operands `name` that are constants.
static SmallVector<double> numbersNamed(TableOp op, StringRef name) {
  SmallVector<double> numbers;
  Attribute attr = op.get<Attribute>(name);
  auto list = dyn_cast_if_present<ArrayAttr>(attr);
  for (Attribute item : list ? list.getValue() : ArrayRef(attr)) {
    if (auto integer = dyn_cast_if_present<IntegerAttr>(item))
      numbers.push_back(integer.getValue().signedRoundToDouble());
    else if (auto real = dyn_cast_if_present<FloatAttr>(item))
      numbers.push_back(real.getValueAsDouble());
  }
  for (Value operand : valuesNamed(op, name))
    llvm::append_range(numbers, findInts(operand).value_or(Ints()));
  return numbers;
}

/// `interval` is "4", "2..16", "1.." or "..8".
static bool isWithin(StringRef interval, double number) {
  auto [lowText, highText] = interval.split("..");
  if (!interval.contains(".."))
    highText = lowText;
  int64_t low = 0, high = 0;
  return (!llvm::to_integer(lowText, low) || number >= static_cast<double>(low)) &&
         (!llvm::to_integer(highText, high) || number <= static_cast<double>(high));
}

static std::string describeInterval(StringRef interval) {
  auto [low, high] = interval.split("..");
  if (!interval.contains(".."))
    return interval.str();
  if (low.empty())
    return formatted("at most {0}", high);
  return high.empty() ? formatted("at least {0}", low) : formatted("from {0} to {1}", low, high);
}

static bool isVariable(StringRef pattern) { return llvm::isAlpha(pattern.front()); }

/// The sizes between the brackets of `pattern`.
static SmallVector<StringRef, 6> sizesIn(StringRef pattern) {
  SmallVector<StringRef, 6> sizes;
  llvm::SplitString(pattern, sizes, "[,]");
  return sizes;
}

bool Bindings::matchNumber(StringRef pattern, int64_t number) {
  if (pattern == "_" || number == kDynamicDim)
    return true;
  if (!isVariable(pattern))
    return isWithin(pattern, static_cast<double>(number));
  // A variable may be one of the op's attributes.
  return numbers.try_emplace(pattern, op.get<int64_t>(pattern, number)).first->second == number;
}

bool Bindings::matchSizes(StringRef pattern, ArrayRef<int64_t> shape) {
  SmallVector<StringRef, 6> sizes = sizesIn(pattern);
  if (sizes.front() == "...") {
    sizes.erase(sizes.begin());
    shape = shape.take_back(sizes.size());
  }
  return llvm::equal(sizes, shape,
                     [&](StringRef size, int64_t number) { return matchNumber(size, number); });
}

/// `pattern` for an error message, with what its variables are known to stand for.
std::string Bindings::describe(StringRef pattern) const {
  if (auto shape = shapes.find(pattern); shape != shapes.end())
    return formatShape(shape->second);
  if (auto number = numbers.find(pattern); number != numbers.end())
    return std::to_string(number->second);
  if (pattern == "...")
    return pattern.str();
  if (pattern == "_" || isVariable(pattern))
    return "?";
  if (!pattern.starts_with("["))
    return describeInterval(pattern);
  auto sizes =
      llvm::map_to_vector(sizesIn(pattern), [&](StringRef size) { return describe(size); });
  return "[" + llvm::join(sizes, ",") + "]";
}

Error Bindings::checkShape(const Constraint &constraint, ArrayRef<int64_t> shape) {
  StringRef pattern = constraint.text;
  auto mismatch = [&] {
    return fail("needs '{0}' to have the shape {1}, not {2}", constraint.subject, describe(pattern),
                formatShape(shape));
  };
  if (!isVariable(pattern))
    return matchSizes(pattern, shape) ? Error::success() : mismatch();
  Shape &bound = shapes.try_emplace(pattern, shape).first->second;
  if (failed(verifyCompatibleShape(bound, shape)))
    return mismatch();
  for (auto [size, other] : llvm::zip(bound, shape))
    if (size == kDynamicDim)
      size = other;
  return Error::success();
}

static Error checkAxes(TableOp op, const Constraint &constraint) {
  for (Value tensor : llvm::make_filter_range(valuesNamed(op, constraint.text), isRanked)) {
    auto rank = static_cast<double>(rankOf(tensor));
    for (double axis : numbersNamed(op, constraint.subject))
      if (axis < -rank || axis >= rank)
        return fail("has the axis {0:F0} in '{1}', but '{2}' has the rank {3}", axis,
                    constraint.subject, constraint.text, rankOf(tensor));
  }
  return Error::success();
}

Error Bindings::check(const Constraint &constraint) {
  StringRef name = constraint.subject, pattern = constraint.text;
  switch (constraint.kind) {
  case Kind::Shapes:
    for (Value value : valuesNamed(op, name))
      if (std::optional<Shape> shape = findKnownShape(value))
        SKERRY_TRY(checkShape(constraint, *shape));
    break;
  case Kind::Ranks:
    for (Value value : llvm::make_filter_range(valuesNamed(op, name), isRanked))
      if (!matchNumber(pattern, rankOf(value)))
        return fail("needs '{0}' to have the rank {1}, not {2}", name, describe(pattern),
                    rankOf(value));
    break;
  case Kind::Length: {
    auto list = op.get<ArrayAttr>(name);
    int64_t length = list ? std::ssize(list) : std::ssize(valuesNamed(op, name));
    if (!matchNumber(pattern, length))
      return fail("needs the length of '{0}' to be {1}, not {2}", name, describe(pattern), length);
    break;
  }
  case Kind::Range:
    for (double number : numbersNamed(op, name))
      if (!isWithin(pattern, number))
        return fail("needs '{0}' to be {1}", name, describeInterval(pattern));
    break;
  case Kind::Axes:
    return checkAxes(op, constraint);
  case Kind::Rule:
    break;
  }
  return Error::success();
}

Expected<Bindings> Bindings::of(TableOp op) {
  Bindings bindings(op, OpHooks::of(op->getName()).constraints);
  for (const Constraint &constraint : bindings.constraints)
    SKERRY_TRY(bindings.check(constraint));
  return bindings;
}

std::optional<Shape> Bindings::findImpliedShape(const ArgSpec &arg, Value value) const {
  if (isRanked(value))
    return findShape(value);
  if (arg.minRank == arg.maxRank)
    return Shape(arg.minRank, kDynamicDim);
  for (const Constraint &constraint : constraints) {
    if (constraint.subject != arg.name)
      continue;
    if (constraint.kind == Kind::Shapes && shapes.contains(constraint.text))
      return shapes.at(constraint.text);
    if (constraint.kind == Kind::Ranks && numbers.lookup_or(constraint.text, INT64_MAX) <= kMaxRank)
      return Shape(numbers.at(constraint.text), kDynamicDim);
  }
  return std::nullopt;
}

} // namespace skerry
