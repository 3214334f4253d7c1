// The `quantfork` dialect, whose one op records the range that calibration measured for a value.
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Quantfork_Dialect : Dialect {
  let name = "quantfork";
  let cppNamespace = "::skerry::quantfork";
  let summary = "What calibration measured";
}

def StatsOp : Op<Quantfork_Dialect, "stats", [SameOperandsAndResultType]> {
  let summary = "Passes on a value, and records its range as a whole and perhaps along an axis";
  let arguments = (ins AnyType:$arg, ElementsAttr:$layerStats, OptionalAttr<ElementsAttr>:$axisStats,
                   OptionalAttr<I64Attr>:$axis);
  let results = (outs AnyType:$result);
  let hasVerifier = 1;
}
