// Interprets the ops on lookup tables.
#include "dialects/tf/variables.h"
#include "dialects/tfl/ops.h"
#include "eval/machine.h"
#include "kernels/search.h"
#include "reference/boxed.h"

namespace skerry::eval {

namespace {

struct Table {
  static constexpr StringRef kName = "table";

  /// A value is a row of one of the tensors that were inserted.
  struct Entry {
    size_t batch;
    int64_t row;
  };

  Tensors batches; // as matrices
  llvm::StringMap<Entry> entries;
};

Expected<Tensors> handle(TableOp op, const Step &step) {
  // A table without a name belongs to its op alone.
  std::string name = isa<tfl::HashtableOp>(op.getOperation())
                         ? formatted("#{0}", op.get<int64_t>("table_id"))
                         : tf::getVariableSymbol(op);
  if (name.empty())
    name = formatted("@{0}", static_cast<void *>(op.getOperation()));
  return Tensors{
      step.machine.state.tables.try_emplace(name, reference::box(DType::Resource, Table()))
          .first->second};
}

Expected<Tensors> insert(TableOp op, const Step &step) {
  Table *table = SKERRY_TRY(reference::unbox<Table>(step.operands[0]));
  const Tensor &keys = step.operands[1], &values = step.operands[2];
  if (values.shape().take_front(keys.rank()) != keys.shape())
    return fail("it needs a value for each key");
  if (!isa<tf::LookupTableInsertV2Op>(op.getOperation()))
    *table = {};
  for (int64_t row : llvm::seq(keys.count()))
    table->entries[kernels::keyOf(keys, row)] = {table->batches.size(), row};
  table->batches.push_back(reference::asMatrix(values, keys.rank()));
  return Tensors();
}

Expected<Tensors> erase(tf::LookupTableRemoveV2Op, const Step &step) {
  Table *table = SKERRY_TRY(reference::unbox<Table>(step.operands[0]));
  for (int64_t position : llvm::seq(step.operands[1].count()))
    table->entries.erase(kernels::keyOf(step.operands[1], position));
  return Tensors();
}

Expected<Tensors> find(TableOp op, const Step &step) {
  const Table *table = SKERRY_TRY(reference::unbox<Table>(step.operands[0]));
  const Tensor &keys = step.operands[1];
  Tensor fallback = step.operands[2];
  if (isa<tfl::HashtableFindOp>(op.getOperation()) && fallback.count() == 1)
    fallback = fallback.reshaped({});
  if (!llvm::all_of(table->batches, [&](const Tensor &batch) {
        return batch.dtype() == fallback.dtype() && batch.shape()[1] == fallback.count();
      }))
    return fail("its default is not like the table's values");
  Shape shape(keys.shape());
  llvm::append_range(shape, fallback.shape());
  return Tensors{Tensor::create(fallback.dtype(), shape, [&](char *target) {
    size_t size = fallback.byteSize();
    for (int64_t position : llvm::seq(keys.count())) {
      auto found = table->entries.find(kernels::keyOf(keys, position));
      llvm::copy(found == table->entries.end() ? fallback.bytes()
                                               : table->batches[found->second.batch].bytes().substr(
                                                     found->second.row * size, size),
                 target + position * size);
    }
  })};
}

Expected<Tensors> size(TableOp op, const Step &step) {
  auto count =
      static_cast<int64_t>(SKERRY_TRY(reference::unbox<Table>(step.operands[0]))->entries.size());
  return Tensors{tf::isTfOp(op) ? Tensor::scalar(count) : Tensor::vector<int64_t>(count)};
}

} // namespace

void addTableEffects(Effects &table) {
  table.add<tf::HashTableV2Op, tf::MutableHashTableV2Op, tf::MutableHashTableOfTensorsV2Op,
            tfl::HashtableOp>(handle);
  table.add<tf::InitializeTableV2Op, tf::LookupTableImportV2Op, tf::LookupTableInsertV2Op,
            tfl::HashtableImportOp>(insert);
  table.add(erase);
  table.add<tf::LookupTableFindV2Op, tfl::HashtableFindOp>(find);
  table.add<tf::LookupTableSizeV2Op, tfl::HashtableSizeOp>(size);
}

} // namespace skerry::eval
