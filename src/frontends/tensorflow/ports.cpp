#include "frontends/tensorflow/ports.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_saved_model/ops.h"
#include "kernels/cast.h"
#include "kernels/slicing.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

Expected<TensorType> applyShape(StringRef name, TensorType declared,
                                const std::optional<Shape> &given) {
  TensorType wanted = makeTensorType(given, declared.getElementType());
  if (given && failed(verifyCompatibleShape(declared, wanted)))
    return fail("the input {0} has the shape {1}, so it cannot be {2}\n"
                "Give --input the same number of sizes, and change only those shown as '?'.",
                quote(name), formatShape(declared.getShape()), formatShape(*given));
  auto type = cast<TensorType>(refineType(declared, wanted));
  Shape sizes = type.hasRank() ? Shape(type.getShape()) : Shape();
  llvm::erase(sizes, kDynamicDim);
  if (!checkedElementCount(sizes) || (type.hasRank() && type.getRank() > kMaxRank))
    return fail("the input {0} is impossibly large\nCheck its shape.", quote(name));
  return type;
}

void pinInput(FuncOp function, unsigned index, const Tensor &value) {
  OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
  BlockArgument argument = function.getArgument(index);
  argument.replaceAllUsesWith(
      tf::createConstant(builder, argument.getLoc(), toAttribute(function.getContext(), value)));
  (void)function.eraseArgument(index); // cannot fail on a `func.func`
  auto names = tf_saved_model::TensorNames::of(function);
  names.inputs.erase(names.inputs.begin() + index);
  names.attachTo(function);
}

/// One element of `dtype`, or nothing if `text` does not spell exactly one.
static std::optional<Tensor> parseElement(StringRef text, DType dtype) {
  if (dtype == DType::Bool && (text.equals_insensitive("true") || text.equals_insensitive("false")))
    return Tensor::scalar(text.equals_insensitive("true"));
  if (double real = 0; kFloats.contains(dtype) && !text.getAsDouble(real))
    return kernels::cast(Tensor::scalar(real), dtype);
  if (int64_t whole = 0; kernels::isCastable(dtype) && !text.getAsInteger(10, whole))
    if (Tensor element = kernels::cast(Tensor::scalar(whole), dtype);
        kernels::toInts(element).front() == whole)
      return element;
  return std::nullopt;
}

/// One element fills the input, and several are its elements in row-major order.
static std::optional<Tensor> parseValue(StringRef text, Value input) {
  if (dtypeOf(input) == DType::String && isRanked(input) &&
      checkedElementCount(shapeOf(input)) == 1)
    return Tensor::scalar(text).reshaped(shapeOf(input)); // with any commas and brackets
  SmallVector<Tensor> elements;
  for (StringRef item : llvm::split(text.trim().ltrim('[').rtrim(']'), ',')) {
    std::optional<Tensor> element = dtypeOf(input) == DType::String
                                        ? Tensor::scalar(item)
                                        : parseElement(item.trim(), dtypeOf(input));
    if (!element)
      return std::nullopt;
    elements.push_back(element->reshaped(1));
  }
  int64_t count = std::ssize(elements);
  Shape shape = findShape(input).value_or(count == 1 ? Shape() : Shape{count});
  if (shape == Shape{kDynamicDim})
    shape = {count};
  if (!isStatic(shape) || (count != 1 && count != elementCount(shape)))
    return std::nullopt;
  return count == 1 ? Tensor::filled(shape, elements.front())
                    : kernels::concatenate(elements, 0).reshaped(shape);
}

Error pinInputs(FuncOp function, ArrayRef<InputChoice> inputs) {
  for (const InputChoice &input : inputs) {
    for (unsigned index = 0; input.constant && index < function.getNumArguments(); ++index) {
      if (tf_saved_model::getInputKey(function, index) != input.name &&
          !llvm::is_contained(tf_saved_model::getOtherInputKeys(function, index), input.name))
        continue;
      std::optional<Tensor> value = parseValue(*input.constant, function.getArgument(index));
      if (!value)
        return fail("{0} is no value for the input {1}, which is {2}\n"
                    "Give one element or all of them, and fix dynamic sizes with --input.",
                    quote(*input.constant), quote(input.name),
                    describeType(function.getArgumentTypes()[index]));
      pinInput(function, index, *value);
    }
  }
  return Error::success();
}

} // namespace skerry
