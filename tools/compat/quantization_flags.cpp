#include "compat/quantization_flags.h"

#include "api/compile.h"
#include "backends/tflite/legalize/fake_quant_pairs.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/statistics.h"
#include "compat/shapes/passes.h"
#include "compat/tflite/passes.h"
#include "dialects/node_names.h"
#include "dialects/quantfork/ops.h"
#include "prepare/passes.h"
#include "support/input_file.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include "mlir/IR/Iterators.h"

namespace skerry::tools {

Error QuantizationFlags::takeRanges(ModuleOp module) const {
  if (!isOn())
    return Error::success();
  if ((type != "DT_QINT8" && type != "DT_QUINT8") || lows.size() != highs.size())
    return fail("the flags for quantization do not fit together\nGive DT_QINT8 or DT_QUINT8, and "
                "both ends of each range.");
  module.getContext()
      ->loadDialect<tfl::TflDialect, quant::QuantDialect, quantfork::QuantforkDialect>();
  SKERRY_TRY(runStage(module, [](OpPassManager &passes) {
    passes.addNestedPass<FuncOp>(prepare::createFunctionalizeControlFlow());
    passes.addNestedPass<FuncOp>(prepare::createExecutorToFunctional());
    passes.addPass(compat::createShapeInference());
    passes.addNestedPass<FuncOp>(compat::createPrepareTf());
  }));
  module.walk([](Operation *op) {
    if (legalize::findTrainedType(op, /*usesExactBits=*/false))
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
  });
  // The lowering knows 4 bits only with a sign.
  module.walk([&](tfl::QuantizeOp op) {
    if (QuantizedType trained = quantizedTypeOf(op.getResult()))
      tfl::retype(op, withSign(trained, type == "DT_QINT8"));
  });
  IntegerFormat format = IntegerFormat::activations(8, type == "DT_QINT8");
  if (auto main = module.lookupSymbol<FuncOp>("main"))
    for (auto [input, low, high] : llvm::zip(main.getArguments(), lows, highs))
      if (isFloat32(input))
        tfl::insertPair(input, format.fit(module.getContext(), Range{low, high}), tfl::kVolatile);
  return Error::success();
}

/// The first range of each of the `entries` in `text`, by the name of its node.
static Expected<llvm::StringMap<Range>> parseStatistics(StringRef text) {
  llvm::StringMap<Range> ranges;
  for (StringRef entry : llvm::drop_begin(llvm::split(text, "entries"))) {
    auto find = [&](StringRef field) {
      SmallVector<StringRef> groups;
      return llvm::Regex(formatted("{0}: *\"?([^\" }\r\n]+)", field)).match(entry, &groups)
                 ? groups[1]
                 : "";
    };
    Range range;
    if (find("name").empty() || find("min").getAsDouble(range.low) ||
        find("max").getAsDouble(range.high))
      return fail("an entry lacks its name, min or max\nGive each entry all three.");
    ranges[find("name")] = range;
  }
  return ranges;
}

Error QuantizationFlags::quantize(ModuleOp module) const {
  if (!isOn())
    return Error::success();
  if (!statisticsPath.empty()) {
    InputFile file = SKERRY_TRY(openInput(statisticsPath));
    llvm::StringMap<Range> ranges =
        SKERRY_TRY(at(statisticsPath, parseStatistics(file->getBuffer())));
    // A node may have become several ops, of which the last gives its result.
    module.walk<WalkOrder::PostOrder, ReverseIterator>([&](TableOp op) {
      auto entry = ranges.find(getNodeName(op.getLoc()));
      if (entry == ranges.end() || op->getNumResults() == 0)
        return;
      quantize::insertStatistics(op.getResult(), entry->second);
      ranges.erase(entry);
    });
  }
  return runStage(module, [&](OpPassManager &passes) {
    OpPassManager &functions = passes.nest<FuncOp>();
    functions.addPass(quantize::createPrepareQuantize({.isSigned = type == "DT_QINT8"}));
    functions.addPass(quantize::createAbsorbPairs());
    std::string ports = type == "DT_QINT8" ? "int8" : "uint8";
    functions.addPass(quantize::createModifyIoNodes({.types = {ports, ports}}));
    functions.addPass(quantize::createPostQuantize({.keepsPorts = true}));
  });
}

} // namespace skerry::tools
