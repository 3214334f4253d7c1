#include "backends/tfrt/serving_pass.h"

#include "backends/tensorflow/export/attr_value.h"
#include "dialects/tf_type/compatibility.h"

namespace skerry::tfrt {

FuncOp createFunction(Location location, const Twine &name, TypeRange inputs, TypeRange results) {
  auto function = FuncOp::create(location, name.str(),
                                 FunctionType::get(location.getContext(), inputs, results));
  function.setPrivate();
  function.addEntryBlock();
  return function;
}

std::string keepForKernel(StringRef symbol, SymbolTable &symbols) {
  auto function = symbols.lookup<FuncOp>(symbol);
  if (!function || function.isExternal())
    return symbol.str();
  function.setPublic(); // since only a string names it from here on
  auto original = function->getAttrOfType<StringAttr>("tf._original_func_name");
  return original && !function->hasAttr("tf._XlaMustCompile") ? original.str() : symbol.str();
}

/// Zeros need no content.
std::string serializeTensor(const Tensor &tensor, MLIRContext *context) {
  proto::TensorProto message;
  message.set_dtype(exportDataType(typeOf(context, tensor)));
  exportShape(Shape(tensor.shape()), *message.mutable_tensor_shape());
  if (tensor.dtype() == DType::String)
    for (StringRef text : tensor.values<StringRef>())
      message.add_string_val(text.str());
  else if (tensor.bytes().find_first_not_of('\0') != StringRef::npos)
    message.set_tensor_content(tensor.bytes().str());
  return message.SerializeAsString();
}

LogicalResult checkLowerable(FuncOp function) {
  for (Operation &op : function.getOps())
    if (op.getNumRegions() > 0)
      return op.emitOpError(
          "has regions, which the runtime lacks\nRun a pipeline to the runtime, which "
          "turns them into functions.");
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))
    if (isRefType(type))
      return function.emitError(
          "the runtime has no references\nRun --tfrt-convert-ref-variables first.");
  if (!function.isExternal() && !function.getBody().hasOneBlock())
    return function.emitError(
        "the runtime has no branches between blocks\nUse tf.If and tf.While.");
  return success();
}

} // namespace skerry::tfrt
