include "mlir/Pass/PassBase.td"

def PrepareQuantize : Pass<"tfl-prepare-quantize", "mlir::func::FuncOp"> {
  let summary = "Gives each value whose range is known a quantize and dequantize pair";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
  let options = [
    Option<"isSigned", "quantize-signed", "bool", "false",
           "Use signed integers">,
    Option<"activationBits", "activation-number-of-bits", "unsigned", "8",
           "8 or 16">,
    Option<"biasBits", "bias-number-of-bits", "unsigned", "32",
           "32 or 64">,
    Option<"isPostTraining", "post-training-quantize", "bool", "false",
           "The ranges are measured, and may be shared between neighbours">,
    Option<"isPerTensor", "disable-per-channel", "bool", "false",
           "Give weights one scale each">,
    Option<"keepsTrainedSteps", "keep-trained-steps", "bool", "false",
           "Keep the steps that fake quantization left in the weights">,
    Option<"usesFloatScales", "legacy-float-scale", "bool", "false",
           "Work out the types of activations in float32">,
    ListOption<"allowlist", "quantize-allowlist", "std::string",
           "Functions whose float inputs range from 0 to 255">,
    Option<"keepsInputs", "disable-set-input-nodes-quantization-params", "bool", "false",
           "Assume no range for any input">,
    Option<"qdqMode", "qdq-conversion-mode", "std::string", "\"None\"",
           "Unless None, no op gets the fixed range of its kernel">];
}

def PrepareDynamicRange : Pass<"tfl-prepare-quantize-dynamic-range", "mlir::func::FuncOp"> {
  let summary = "Gives large weights an int8 pair, or stores constants as float16";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
  let options = [
    Option<"isPerChannel", "enable-dynamic-range-per-channel-quantization", "bool", "true",
           "Give weights a scale per channel">,
    Option<"usesFloat16", "enable-float16-quantization", "bool", "false",
           "Use float16">,
    Option<"leastElements", "min-elements-for-weights", "int64_t", "-1",
           "The smallest constant to change; by default 1024 for int8, and any for float16">,
    Option<"customOps", "enable-custom-op-quantization", "std::string", "",
           "The weights of custom ops, as in Lookup=1,Mix=2-3">];
}

def AbsorbPairs : Pass<"tfl-quantize", "mlir::func::FuncOp"> {
  let summary = "Turns the float ops between pairs into integer ops";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
  let options = [
    Option<"isDynamicRange", "enable-dynamic-range-quantization", "bool", "false",
           "Only the weights have pairs">,
    Option<"isWeightsOnly", "enable-weight-only-quantization", "bool", "false",
           "Dequantize those weights, and compute in float">,
    Option<"customOps", "enable-custom-op-weight-only", "std::string", "",
           "Custom ops that take int8 weights, as in Mix=false">,
    ListOption<"blockedOps", "ops-blocklist", "std::string",
           "Kinds of op that stay in float">,
    ListOption<"blockedNodes", "locs-blocklist", "std::string",
           "Nodes that stay in float">,
    Option<"usesFloatScales", "legacy-quantize", "bool", "false",
           "Round constants by scales in float32">,
    Option<"verifiesNumbers", "numeric-verify", "bool", "false",
           "Make the runtime compare each integer op with a float copy">,
    Option<"verifiesWholeModel", "whole-model-verify", "bool", "false",
           "Feed those copies from each other">,
    Option<"tolerance", "error-tolerance", "double", "5",
           "The difference that passes, in steps">,
    Option<"logsFailures", "log-if-failed", "bool", "false",
           "Make the runtime report a larger one">];
}

def PostQuantize : Pass<"tfl-post-quantize", "mlir::func::FuncOp"> {
  let summary = "Removes the conversions that quantization left over";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
  let options = [
    Option<"keepsPorts", "keep-float-ports", "bool", "false",
           "Leave the inputs and outputs in float">,
    Option<"customOps", "enable-no-side-effect", "std::string", "",
           "Custom ops that may go if unused, as in Mix=true">];
}

def RemoveQdq : Pass<"tfl-post-quantize-remove-qdq", "mlir::func::FuncOp"> {
  let summary = "Removes the pairs that were only proposed";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
}

def ModifyIoNodes : Pass<"tfl-modify-io-nodes", "mlir::func::FuncOp"> {
  let summary = "Makes the inputs and outputs of a quantized model integers";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
  let options = [
    ListOption<"types", "test-io-types", "std::string",
           "The input type and the output type">];
}

def QuantizeVariables : Pass<"tfl-quantize-variables", "mlir::ModuleOp"> {
  let summary = "Stores variables in the quantized type that they are read or assigned in";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
}

def AdoptFakeQuant : Pass<"tfl-adopt-fake-quant", "mlir::func::FuncOp"> {
  let summary = "Replaces the 8-bit fake quantization of activations by pairs";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
}
