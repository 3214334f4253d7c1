// The quantization passes that only the drop-in tools run.
include "mlir/Pass/PassBase.td"

def PropagateQsv : Pass<"tfl-propagate-qsv", "mlir::func::FuncOp"> {
  let summary = "Spreads quantized types through the ops that keep a scale";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
}

def BiasQuantizer : Pass<"tfl-bias-quantizer", "mlir::func::FuncOp"> {
  let summary = "Gives each bias the product of the scales of its input and weights";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
}

def DefaultQuant : Pass<"tfl-default-quant", "mlir::func::FuncOp"> {
  let summary = "Gives one range to all values that have none";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
  let options = [
    Option<"low", "default-min", "double", "-1",
           "Its low end">,
    Option<"high", "default-max", "double", "1",
           "Its high end">,
    Option<"isSigned", "is-signed", "bool", "false",
           "Use int8, not uint8">];
}

def DecomposeHybrid : Pass<"tfl-decompose-hybrid-quantization", "mlir::func::FuncOp"> {
  let summary = "Computes in float where an op mixes float and quantized values";
  let dependentDialects = ["tfl::TflDialect", "quant::QuantDialect", "arith::ArithDialect"];
}
