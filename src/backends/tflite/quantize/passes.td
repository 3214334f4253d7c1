// The passes that quantize `tfl` IR.
include "mlir/Pass/PassBase.td"

class QuantizePass<string flag, string op = "FuncOp"> : Pass<flag, op> {
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect",
                           "quantfork::QuantforkDialect"];
}

def PrepareQuantize : QuantizePass<"tfl-prepare-quantize"> {
  let summary = "Gives each value whose range is known a quantize and dequantize pair";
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
    Option<"isDensePerTensor", "disable-per-channel-for-dense-layers", "bool", "false",
           "Give the weights of dense layers one scale each">,
    Option<"keepsFourBits", "keep-four-bits", "bool", "false",
           "Store in 4 bits the weights that fit them exactly">,
    Option<"usesFloatScales", "legacy-float-scale", "bool", "false",
           "Work out the types of activations in float32">,
    ListOption<"allowlist", "quantize-allowlist", "std::string",
           "Functions whose float inputs range from 0 to 255">,
    Option<"keepsInputs", "disable-set-input-nodes-quantization-params", "bool", "false",
           "Assume no range for any input">,
    Option<"qdqMode", "qdq-conversion-mode", "std::string", "\"None\"",
           "Unless None, no op gets the fixed range of its kernel">];
}

def PrepareDynamicRange : QuantizePass<"tfl-prepare-quantize-dynamic-range"> {
  let summary = "Gives large weights an int8 pair, or stores constants as float16";
  let options = [
    Option<"isPerChannel", "enable-dynamic-range-per-channel-quantization", "bool", "true",
           "Give weights a scale per channel">,
    Option<"prefersPerTensor", "prefer-per-tensor", "bool", "false",
           "Give weights one scale each, where their kernel takes that">,
    Option<"isDensePerTensor", "disable-per-channel-for-dense-layers", "bool", "false",
           "Give the weights of dense layers one scale each">,
    Option<"usesFloat16", "enable-float16-quantization", "bool", "false",
           "Use float16">,
    Option<"isWeightsOnly", "weights-only", "bool", "false",
           "The layers will compute in float, on dequantized weights">,
    Option<"leastElements", "min-elements-for-weights", "int64_t", "-1",
           "The smallest constant to change; by default 1024 for int8, and any for float16">,
    Option<"customOps", "enable-custom-op-quantization", "std::string", "",
           "The weights of custom ops, as in Lookup=1,Mix=2-3">];
}

def PrepareBlockwise : QuantizePass<"tfl-prepare-blockwise", "ModuleOp"> {
  let summary = "Gives the weights of dense layers and lookups an int4 pair, with a scale for each block";
}

def GatherToLookup : QuantizePass<"tfl-gather-to-lookup", "ModuleOp"> {
  let summary = "Looks embeddings up with the operator that takes a scale for each row";
  let options = [
    Option<"usual", "usual", "std::string", "\"dynamic\"", "The mode of the ops that have none">,
    Option<"keepsIntegers", "keep-integers", "bool", "false",
           "Leave the gathers that will give integers, since a lookup gives floats">];
}

def TieModes : QuantizePass<"tfl-tie-modes", "ModuleOp"> {
  let summary = "Gives a lookup the mode of the dense layer whose weights are its table";
  let options = [
    Option<"usual", "usual", "std::string", "\"dynamic\"", "The mode of the ops that have none">];
}

def QuantizeTables : QuantizePass<"tfl-quantize-tables"> {
  let summary = "Stores the tables of lookups as int8, with a scale for each row";
}

def AbsorbPairs : QuantizePass<"tfl-quantize"> {
  let summary = "Turns the float ops between pairs into integer ops";
  let options = [
    Option<"isDynamicRange", "enable-dynamic-range-quantization", "bool", "false",
           "Only the weights have pairs">,
    Option<"isWeightsOnly", "enable-weight-only-quantization", "bool", "false",
           "Dequantize those weights, and compute in float">,
    Option<"prefersSpeed", "prefer-speed", "bool", "false",
           "Do that too for the layers that the target runs faster so">,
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

def PostQuantize : QuantizePass<"tfl-post-quantize"> {
  let summary = "Removes the conversions that quantization left over";
  let options = [
    Option<"keepsPorts", "keep-float-ports", "bool", "false",
           "Leave the inputs and outputs in float">,
    Option<"customOps", "enable-no-side-effect", "std::string", "",
           "Custom ops that may go if unused, as in Mix=true">];
}

def RemoveQdq : QuantizePass<"tfl-post-quantize-remove-qdq"> {
  let summary = "Removes the pairs that were only proposed";
}

def ModifyIoNodes : QuantizePass<"tfl-modify-io-nodes"> {
  let summary = "Makes the inputs and outputs of a quantized model integers";
  let options = [
    ListOption<"types", "test-io-types", "std::string",
           "The input type and the output type">];
}

def QuantizeVariables : QuantizePass<"tfl-quantize-variables", "ModuleOp"> {
  let summary = "Stores variables in the quantized type that they are read or assigned in";
}

def AdoptFakeQuant : QuantizePass<"tfl-adopt-fake-quant"> {
  let summary = "Replaces the fake quantization of activations by pairs";
  let options = [
    Option<"bits", "bits", "unsigned", "8", "The width of the pairs, which is the most to replace">];
}

def ApproximateSoftplus : QuantizePass<"tfl-approximate-softplus"> {
  let summary = "Writes softplus, and a division by a root, in ops that have integer kernels";
}

def ExpandForIntegers : QuantizePass<"tfl-expand-for-integers"> {
  let summary = "Writes calibrated ops that have no integer kernel, such as DIV, as ops that have one";
  let options = [
    Option<"isWide", "int16", "bool", "false", "The activations will have 16 bits">];
}

def ShareCarriedRanges : QuantizePass<"tfl-share-carried-ranges", "ModuleOp"> {
  let summary = "Gives one range to all forms of a value that a loop, a branch or a variable carries";
}

def QuantizeCarriers : QuantizePass<"tfl-quantize-carriers", "ModuleOp"> {
  let summary = "Makes the loops, branches and variables between integer ops carry integers";
}

def CompareIntegers : QuantizePass<"tfl-compare-integers"> {
  let summary = "Compares a quantized value with a number by its stored integers";
}

def UpdateInBytes : QuantizePass<"tfl-update-in-bytes"> {
  let summary = "Updates a slice of int16 as pairs of bytes, which older runtimes can do";
}

def MarkTrained : QuantizePass<"tfl-mark-trained", "ModuleOp"> {
  let summary = "Notes on the module that it has fake quantization, before that is lowered";
}

def PrepareFloatModel : QuantizePass<"tfl-prepare-float-model", "ModuleOp"> {
  let summary = "Refuses a model that cannot be quantized, widens float16 weights and merges equal ones";
  let options = [
    Option<"needsRanges", "needs-ranges", "bool", "false",
           "Also refuse a model that brings no ranges of its own">];
}

def KeepInFloat : QuantizePass<"tfl-keep-in-float", "ModuleOp"> {
  let summary = "Marks the ops that must not be quantized, or have a mode of their own";
  let options = [
    ListOption<"layers", "layers", "std::string",
               "NAME=MODE, as for --layer">,
    Option<"keepsUpdates", "keep-updates", "bool", "true",
           "Also mark the updates of slices">,
    Option<"keepsConvergence", "keep-convergence", "bool", "true",
           "Also mark what decides when a loop ends">,
    Option<"keepsExactConstants", "keep-exact-constants", "bool", "false",
           "Also mark the users of constants that hold a mask, or lead to an angle or a decision">];
}

def SelectLayers : QuantizePass<"tfl-select-layers", "ModuleOp"> {
  let summary = "Keeps all ops in float but those of one mode, for the passes of that mode";
  let options = [
    Option<"mode", "mode", "std::string", "\"int8\"", "The mode to select">,
    Option<"usual", "usual", "std::string", "\"int8\"", "The mode of the ops that have none">];
}

def AddZeroBiases : QuantizePass<"tfl-add-zero-biases", "ModuleOp"> {
  let summary = "Gives each dense layer a bias, without which its int16 kernel overflows";
}

def Calibrate : QuantizePass<"tfl-calibrate", "ModuleOp"> {
  let summary = "Runs the model on samples, records the range of each value, and fits the weights";
  let options = [
    Option<"samples", "samples", "std::string", "",
           "A .npz, a .npy, or a folder of them">,
    Option<"isWide", "int16", "bool", "false",
           "The activations will have 16 bits">];
}

def WidenActivations : QuantizePass<"tfl-widen-activations", "ModuleOp"> {
  let summary = "In a model of int8, gives 16 bits to the values of the ops whose mode is int16x8";
  let options = [
    Option<"hasIntegerInputs", "integer-inputs", "bool", "false", "The inputs must keep 8 bits">];
}

def BalanceByWeights : QuantizePass<"tfl-balance-by-weights", "ModuleOp"> {
  let summary = "Scales the input channels of a layer whose weights for them differ widely";
}

def PairExactWeights : QuantizePass<"tfl-pair-exact-weights"> {
  let summary = "In a module that is marked as trained, gives an int8 pair to weights that it holds exactly";
  let options = [
    Option<"keepsFourBits", "keep-four-bits", "bool", "false",
           "Give an int4 pair to those that fit it">];
}

def ClampBeforeQuantizing : QuantizePass<"tfl-clamp-before-quantizing"> {
  let summary = "Clamps the calibrated values that lie so far out of range that quantizing overflows";
}

def CheckPorts : QuantizePass<"tfl-check-integer-ports", "ModuleOp"> {
  let summary = "Refuses a model whose inputs or outputs are still float32";
  let options = [
    Option<"checksInputs", "inputs", "bool", "true", "Check the inputs">,
    Option<"checksOutputs", "outputs", "bool", "true", "Check the outputs">,
    Option<"isCalibrated", "calibrated", "bool", "false", "Do not recommend calibration">];
}

def StripNotes : QuantizePass<"tfl-strip-quantizer-notes", "ModuleOp"> {
  let summary = "Removes the marks and numbers that the quantizer's passes left for each other";
}
