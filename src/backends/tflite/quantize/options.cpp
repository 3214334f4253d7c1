// Parses and checks the options of the quantizer.
#include "backends/tflite/quantize/options.h"

#include "support/text.h"

#include "llvm/ADT/StringSwitch.h"

namespace skerry {

Expected<Quantization> parseQuantization(StringRef name) {
  auto mode = llvm::StringSwitch<std::optional<Quantization>>(name)
                  .CasesLower({"fp16", "float16"}, Quantization::Float16)
                  .CaseLower("dynamic", Quantization::DynamicRange)
                  .CaseLower("int8", Quantization::Int8)
                  .CaseLower("int16x8", Quantization::Int16x8)
                  .Default(std::nullopt);
  if (!mode)
    return fail("{0} is not a kind of quantization\nChoose fp16, dynamic, int8 or int16x8.",
                quote(name));
  return *mode;
}

Expected<DType> parsePortType(StringRef name) {
  for (DType dtype : {DType::F32, DType::I8, DType::U8, DType::I16})
    if (name.equals_insensitive(nameOf(dtype)))
      return dtype;
  return fail("inputs and outputs cannot have the type {0}\nChoose float32, int8, uint8 or int16.",
              quote(name));
}

Error checkOptions(const QuantizeOptions &options, bool writesTflite) {
  if (options.mode && !writesTflite)
    return fail("only a .tflite can be quantized\nWrite one, or leave out --quantize.");
  if (!options.mode && (options.samples || !options.keptInFloat.empty()))
    return fail("--calibration and --keep-float have no effect without --quantize\nAdd --quantize "
                "int8, or another mode.");
  for (DType dtype : {options.inputType, options.outputType}) {
    bool isWide = dtype == DType::I16;
    if (dtype != DType::F32 &&
        options.mode != (isWide ? Quantization::Int16x8 : Quantization::Int8))
      return fail("inputs and outputs of {0} need activations of that width\nUse --quantize {1}, "
                  "or change --io-type.",
                  nameOf(dtype), isWide ? "int16x8" : "int8");
  }
  return Error::success();
}

} // namespace skerry
