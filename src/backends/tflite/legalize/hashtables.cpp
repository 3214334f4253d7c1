// Lowers lookup tables to TFLite's hashtable ops, or to a search and a gather where those lack the
// key and value types.
#include "backends/tflite/legalize/lowering.h"
#include "backends/tflite/legalize/passes.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "kernels/cast.h"
#include "kernels/slicing.h"
#include "rewrite/emitter.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::legalize {

#define GEN_PASS_DEF_LEGALIZEHASHTABLES
#include "backends/tflite/legalize/passes.h.inc"

namespace {

using namespace tf;

bool isNativePair(std::optional<DType> key, std::optional<DType> value) {
  return (key == DType::String && value == DType::I64) ||
         (key == DType::I64 && value == DType::String);
}

Value createHandle(int64_t id, DType key, DType value, Emitter &e) {
  auto typeAttr = [&](DType dtype) { return TypeAttr::get(toElementType(e.getContext(), dtype)); };
  return e.make<tfl::HashtableOp>(
      RankedTensorType::get(1, toElementType(e.getContext(), DType::Resource)), {},
      {{"table_id", id}, {"key_dtype", typeAttr(key)}, {"value_dtype", typeAttr(value)}});
}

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

  bool canLower(Operation *op) const {
    if (isa<LookupTableSizeV2Op>(op))
      return true;
    Value wanted = op->getOperand(1), fallback = op->getOperand(2);
    return dtypeOf(wanted) == keys.dtype() && dtypeOf(fallback) == values.dtype() &&
           isRanked(wanted) && hasRank(fallback, 0);
  }

  Value lower(Operation *op, Emitter &e) const {
    if (isa<LookupTableSizeV2Op>(op))
      return e.constant(Tensor::scalar(countKeys()));
    Value wanted = op->getOperand(1), fallback = op->getOperand(2);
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

  bool isNative() const { return keys.count() > 0 && isNativePair(keys.dtype(), values.dtype()); }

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
    return createHandle(id, keys.dtype(), isNative() ? values.dtype() : DType::I64, e);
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
  SmallVector<HashTableV2Op> handles;
  SmallVector<Operation *> fillers, lookups;
  bool hasOthers = false;
};

bool isInInitializer(Operation *op) {
  auto function = dyn_cast<FuncOp>(op->getParentOp());
  return function && tf_saved_model::isInitializer(function);
}

/// All ops of a table or none, since TensorFlow's tables and the runtime's share no contents.
void lowerStaticTable(const StaticTable &table, ArrayRef<Operation *> lookups) {
  if (!llvm::all_of(lookups, [&](Operation *lookup) { return table.canLower(lookup); }))
    return;
  for (Operation *lookup : lookups) {
    Emitter e(lookup);
    e.replaceRoot(table.lower(lookup, e));
  }
  table.lowerFiller();
}

/// Gives each op of a table its counterpart, if the runtime's tables can do what they ask.
void lowerNativeTable(const TableUses &uses, int64_t id) {
  HashTableV2Op first = uses.handles.front();
  std::optional<DType> key = toDType(first.getKeyDtype()), value = toDType(first.getValueDtype());
  auto hasOneDefault = [](Operation *op) {
    return isa<LookupTableSizeV2Op>(op) || hasRank(op->getOperand(2), 0);
  };
  if (!key || !value || !isNativePair(key, value) || !llvm::all_of(uses.lookups, hasOneDefault))
    return;
  for (Operation *op : llvm::concat<Operation *const>(uses.fillers, uses.lookups)) {
    Emitter e(op);
    const OpSpec &spec = isa<LookupTableFindV2Op>(op)   ? tfl::HashtableFindOp::spec()
                         : isa<LookupTableSizeV2Op>(op) ? tfl::HashtableSizeOp::spec()
                                                        : tfl::HashtableImportOp::spec();
    e.replaceRoot(e.makeAll(spec, op->getResultTypes(), op->getOperands()));
  }
  for (HashTableV2Op handle : uses.handles) {
    Emitter e(handle);
    e.replaceRoot(createHandle(id, *key, *value, e));
  }
}

struct LegalizeHashtables : impl::LegalizeHashtablesBase<LegalizeHashtables> {
  using Base::Base;

  void runOnOperation() override {
    llvm::MapVector<StringAttr, TableUses> tables;
    getOperation().walk([&](HashTableV2Op table) {
      TableUses &uses = tables[StringAttr::get(&getContext(), getVariableSymbol(table))];
      uses.handles.push_back(table);
      for (Operation *user : table->getUsers()) {
        if (isa<InitializeTableV2Op, LookupTableImportV2Op>(user))
          uses.fillers.push_back(user);
        else if (isa<LookupTableFindV2Op, LookupTableSizeV2Op>(user))
          uses.lookups.push_back(user);
        else
          uses.hasOthers = true;
      }
    });

    // The tables that stay are reported with the other unsupported ops.
    DenseSet<int64_t> ids;
    for (const auto &[name, uses] : tables) {
      if (uses.hasOthers)
        continue;
      auto hash = static_cast<uint32_t>(llvm::hash_value(name.getValue()));
      while (!ids.insert(hash).second)
        ++hash;
      int64_t id = llvm::SignExtend64<32>(hash);
      bool isFilledOnce = uses.fillers.size() == 1 && isInInitializer(uses.fillers.front());
      if (auto table = isFilledOnce ? StaticTable::of(uses.fillers.front(), id) : std::nullopt)
        lowerStaticTable(*table, uses.lookups);
      else if (!staticOnly)
        lowerNativeTable(uses, id);
    }
  }
};

} // namespace
} // namespace skerry::legalize
