#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "kernels/cast.h"
#include "kernels/slicing.h"
#include "passes/lower/passes.h"
#include "passes/rewrite/emitter.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::lower {

#define GEN_PASS_DEF_LEGALIZEHASHTABLES
#include "passes/lower/passes.h.inc"

namespace {

using namespace tf;

/// TFLite's tables map only strings to int64 and back. For other types, a lookup finds the
/// key's position, by such a table or by a search, and gathers the value from there.
class StaticTable {
public:
  /// `filler` is the op that gives the table its contents.
  static std::optional<StaticTable> of(Operation *filler, int64_t id) {
    std::optional<Tensor> keys = findConstant(filler->getOperand(1)),
                          values = findConstant(filler->getOperand(2));
    if (!keys || !values || keys->count() != values->count() ||
        (keys->dtype() != DType::String && !kIndexTypes.contains(keys->dtype())))
      return std::nullopt;
    StaticTable table(filler, id, keys->reshaped(keys->count()), values->reshaped(keys->count()));
    if (keys->dtype() != DType::String)
      table.sortByKey();
    return table;
  }

  /// Null if the op cannot be lowered.
  Value lower(TableOp op, Emitter &e) const {
    if (isa<LookupTableSizeV2Op>(op.getOperation()))
      return e.constant(Tensor::scalar(countKeys()));
    Value wanted = op.getOperand(1), fallback = op.getOperand(2);
    if (dtypeOf(wanted) != keys.dtype() || dtypeOf(fallback) != values.dtype() ||
        !isRanked(wanted) || !isRanked(fallback) || rankOf(fallback) != 0)
      return nullptr;
    if (isNative())
      return e.make<tfl::HashtableFindOp>(
          makeTensorType(findShape(wanted), getElementTypeOrSelf(fallback)),
          {makeHandle(e), wanted, fallback});
    Term choices = e.concat({e.constant(values), e.reshape(fallback, Ints{1})}, 0);
    return e.gather(choices, findPositions(e.term(wanted), e));
  }

  void lowerFiller() const {
    Emitter e(filler);
    if (isNative() || (keys.dtype() == DType::String && keys.count() > 0)) {
      Tensor found = isNative() ? values : Tensor::vector<int64_t>(axesBetween(0, keys.count()));
      e.makeAll(tfl::HashtableImportOp::spec(), {},
                {makeHandle(e), e.constant(keys), e.constant(found)});
    }
    e.replaceRoot({});
  }

private:
  StaticTable(Operation *filler, int64_t id, Tensor keys, Tensor values)
      : filler(filler), id(id), keys(std::move(keys)), values(std::move(values)) {}

  bool isNative() const {
    std::pair types(keys.dtype(), values.dtype());
    return keys.count() > 0 && (types == std::pair(DType::String, DType::I64) ||
                                types == std::pair(DType::I64, DType::String));
  }

  void sortByKey() {
    Ints numbers = kernels::toInts(keys), order = axesBetween(0, keys.count());
    llvm::sort(order, [&](int64_t left, int64_t right) {
      return std::pair(numbers[left], left) < std::pair(numbers[right], right);
    });
    keys = kernels::gather(keys, 0, order).value_or(keys);
    values = kernels::gather(values, 0, order).value_or(values);
  }

  int64_t countKeys() const {
    if (keys.dtype() == DType::String)
      return DenseSet<StringRef>(llvm::from_range, keys.values<StringRef>()).size();
    Ints numbers = kernels::toInts(keys);
    return llvm::unique(numbers) - numbers.begin();
  }

  Value makeHandle(Emitter &e) const {
    auto typeAttr = [&](DType dtype) {
      return TypeAttr::get(toElementType(e.getContext(), dtype));
    };
    return e.make<tfl::HashtableOp>(
        RankedTensorType::get(1, toElementType(e.getContext(), DType::Resource)), {},
        {{"table_id", id},
         {"key_dtype", typeAttr(keys.dtype())},
         {"value_dtype", typeAttr(isNative() ? values.dtype() : DType::I64)}});
  }

  /// The position of each of `wanted` among the keys, or the number of keys if it is not there.
  Value findPositions(Term wanted, Emitter &e) const {
    Value absent = e.constant(Tensor::scalar(keys.count()));
    if (keys.count() == 0)
      return e.make<FillOp>({e.shape(wanted), absent});
    if (keys.dtype() == DType::String)
      return e.make<tfl::HashtableFindOp>(
          makeTensorType(findShape(wanted), getElementTypeOrSelf(absent)),
          {makeHandle(e), wanted, absent});
    Term row = e.reshape(wanted, Ints{1, -1});
    Term first =
        e.make<LowerBoundOp>(DType::I32, {e.constant(keys.reshaped({1, keys.count()})), row});
    first = apply<MinimumOp>(first, static_cast<double>(keys.count() - 1));
    Term isThere = apply<EqualOp>(e.gather(e.constant(keys), first), row);
    return e.make<ReshapeOp>({e.select(isThere, first, e.integer(keys.count())), e.shape(wanted)});
  }

  Operation *filler;
  int64_t id;
  Tensor keys, values;
};

struct TableUses {
  SmallVector<Operation *> fillers, lookups;
  bool hasOthers = false;
};

struct LegalizeHashtables : impl::LegalizeHashtablesBase<LegalizeHashtables> {
  using Base::Base;

  void runOnOperation() override {
    llvm::MapVector<StringAttr, TableUses> tables;
    getOperation().walk([&](HashTableV2Op table) {
      TableUses &uses = tables[StringAttr::get(&getContext(), getVariableSymbol(table))];
      for (Operation *user : table->getUsers()) {
        auto function = dyn_cast<FuncOp>(user->getParentOp());
        if (isa<InitializeTableV2Op, LookupTableImportV2Op>(user) && function &&
            tf_saved_model::isInitializer(function))
          uses.fillers.push_back(user);
        else if (isa<LookupTableFindV2Op, LookupTableSizeV2Op>(user))
          uses.lookups.push_back(user);
        else
          uses.hasOthers = true;
      }
    });
    // Tables that are not static stay, and are reported with the other unsupported ops.
    for (auto [id, entry] : llvm::enumerate(tables)) {
      const TableUses &uses = entry.second;
      auto table = uses.fillers.size() == 1 && !uses.hasOthers
                       ? StaticTable::of(uses.fillers.front(), id)
                       : std::nullopt;
      if (!table)
        continue;
      size_t lowered = 0;
      for (Operation *lookup : uses.lookups) {
        Emitter e(lookup);
        if (Value result = table->lower(TableOp(lookup), e)) {
          e.replaceRoot(result);
          ++lowered;
        }
      }
      if (lowered == uses.lookups.size())
        table->lowerFiller();
    }
  }
};

} // namespace
} // namespace skerry::lower
