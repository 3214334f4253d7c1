// Fuses the map and the batch of a tf.data pipeline into a `MapAndBatchDataset`.
#include "compat/canonical/canonicalize.h"
#include "compat/fusion/passes.h"
#include "rewrite/terms.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DATAOPTIMIZATION
#include "compat/fusion/passes.h.inc"

namespace {

using namespace tf;

Outcome mapAndBatch(BatchDatasetV2Op op, Emitter &e) {
  auto map = findSoleProducer<TableOp>(op.getInputDataset());
  if (!isa_and_present<MapDatasetOp, ParallelMapDatasetOp, ParallelMapDatasetV2Op>(
          map.getOperation()))
    return {};
  SmallVector<Value> operands(map->getOperands());
  Value calls = isa<MapDatasetOp>(map.getOperation()) ? int64Scalar(1, e)
                                                      : e.cast(operands.pop_back_val(), DType::I64);
  operands.append({op.getBatchSize(), calls, op.getDropRemainder()});
  return e.become<MapAndBatchDatasetOp>(
      operands, {{"f", map.get<Attribute>("f")},
                 {"preserve_cardinality", map.get<bool>("preserve_cardinality")}});
}

struct DataOptimization : impl::DataOptimizationBase<DataOptimization> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    rules.add(mapAndBatch);
    if (failed(simplifyRegion(getOperation().getBody(), rules)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
