// What lowering a function to TFRT and to MLRT has in common: its signature, and its control flow.
#pragma once

#include "backends/tfrt/serving_pass.h"

#include <map>

namespace skerry::tfrt {

/// The op classes and names of one runtime.
struct Tfrt {
  using CallOp = serving::tfrt::CallOp;
  using ReturnOp = serving::tfrt::ReturnOp;
  using CondOp = serving::tfrt::CondOp;
  using CaseOp = serving::tfrt::CaseOp;
  using PredicateOp = serving::fallback::PredicateOp;
  static constexpr StringRef kName = "tfrt";
  static constexpr unsigned kChains = 1; // in front of the arguments and results of each function
};

struct Mlrt {
  using CallOp = func::CallOp;
  using ReturnOp = func::ReturnOp;
  using CondOp = serving::mlrt::CondOp;
  using CaseOp = serving::mlrt::CaseOp;
  using PredicateOp = serving::tf_mlrt::PredicateOp;
  static constexpr StringRef kName = "tf_mlrt";
  static constexpr unsigned kChains = 0;
};

/// The function that the attribute `name` of `op` names.
inline FlatSymbolRefAttr calleeOf(Operation *op, StringRef name) {
  Attribute callee = op->getAttr(name);
  if (auto withAttrs = dyn_cast<tf_type::FuncAttr>(callee))
    callee = withAttrs.getName();
  return FlatSymbolRefAttr::get(cast<SymbolRefAttr>(callee).getRootReference());
}

/// Lowers calls, branches and loops. Their arguments and results include the chain, if there is
/// one.
template <typename Runtime>
class ControlFlow {
public:
  explicit ControlFlow(SymbolTable &symbols) : symbols(symbols) {}

  static Operation *call(OpBuilder &builder, Location location, Attribute callee, TypeRange results,
                         ValueRange arguments) {
    return make<typename Runtime::CallOp>(builder, location, results, arguments,
                                          {{"callee", callee}});
  }

  static Value test(OpBuilder &builder, Value tensor) {
    return make<typename Runtime::PredicateOp>(builder, tensor.getLoc(), builder.getI1Type(),
                                               tensor);
  }

  /// `selector` is an i1 for an If, and an i32 for a Case.
  static Operation *branch(OpBuilder &builder, Operation *op, Value selector, TypeRange results,
                           ValueRange arguments) {
    SmallVector<Value> operands = {selector};
    llvm::append_range(operands, arguments);
    if (isa<tf::CaseOp>(op))
      return make<typename Runtime::CaseOp>(builder, op->getLoc(), results, operands,
                                            {{"branches", op->getAttr("branches")}});
    return make<typename Runtime::CondOp>(
        builder, op->getLoc(), results, operands,
        {{"a_true_fn", calleeOf(op, "then_branch")}, {"b_false_fn", calleeOf(op, "else_branch")}});
  }

  /// The operands of the runtime's loop: whether `loop` makes a first turn, and its `arguments`.
  SmallVector<Value> enter(OpBuilder &builder, Operation *loop, ValueRange arguments) {
    SmallVector<Value> operands = callPredicate(builder, loop, arguments);
    std::rotate(operands.begin(), operands.end() - 1, operands.end());
    return operands;
  }

  /// A function that makes one turn of `loop`, and also returns whether there is another.
  Attribute findBody(Operation *loop, TypeRange carried, const Twine &suffix) {
    SmallVector<Type> results(carried);
    results.push_back(IntegerType::get(loop->getContext(), 1));
    return wrap(loop, calleeOf(loop, "body"), "_body" + suffix.str(), carried, results,
                [&](OpBuilder &builder, ValueRange arguments) {
                  Operation *turn =
                      call(builder, loop->getLoc(), calleeOf(loop, "body"), carried, arguments);
                  return callPredicate(builder, loop, turn->getResults());
                });
  }

private:
  /// `values`, with the chain after the condition of `loop`, and then its outcome.
  SmallVector<Value> callPredicate(OpBuilder &outer, Operation *loop, ValueRange values) {
    SmallVector<Type> types(values.take_front(Runtime::kChains).getTypes()), tested = types;
    types.push_back(outer.getI1Type());
    serving::Types all(loop->getContext());
    tested.push_back(Runtime::kChains ? all.fallbackTensor : all.mlrtTensor);
    Attribute predicate =
        wrap(loop, calleeOf(loop, "cond"), "_predicate", values.getTypes(), types,
             [&](OpBuilder &builder, ValueRange arguments) {
               SmallVector<Value> results(
                   call(builder, loop->getLoc(), calleeOf(loop, "cond"), tested, arguments)
                       ->getResults());
               results.back() = test(builder, results.back());
               return results;
             });
    ResultRange outcome = call(outer, loop->getLoc(), predicate, types, values)->getResults();
    SmallVector<Value> results(outcome.drop_back());
    llvm::append_range(results, values.drop_front(Runtime::kChains));
    results.push_back(outcome.back());
    return results;
  }

  /// Makes a function around `wrapped`, once for each condition.
  Attribute wrap(Operation *loop, FlatSymbolRefAttr wrapped, const std::string &suffix,
                 TypeRange inputs, TypeRange results,
                 function_ref<SmallVector<Value>(OpBuilder &, ValueRange)> fill) {
    std::string name = formatted("{0}/{1}{2}", wrapped.getValue(), Runtime::kName, suffix);
    Attribute &symbol = wrappers[{name, calleeOf(loop, "cond").getValue()}];
    if (symbol)
      return symbol;
    FuncOp function = createFunction(loop->getLoc(), name, inputs, results);
    function.setPublic();
    symbols.insert(function, std::next(loop->getParentOfType<FuncOp>()->getIterator()));
    auto builder = OpBuilder::atBlockEnd(&function.front());
    make<typename Runtime::ReturnOp>(builder, loop->getLoc(), {},
                                     fill(builder, function.getArguments()));
    return symbol = SymbolRefAttr::get(function);
  }

  SymbolTable &symbols;
  std::map<std::pair<std::string, StringRef>, Attribute> wrappers;
};

/// Gives the arguments and results of `function` that are tensors the type `tensor`.
inline void retypeTensors(FuncOp function, Type tensor) {
  auto convert = [&](ArrayRef<Type> types) {
    return llvm::map_to_vector(types,
                               [&](Type type) { return isa<TensorType>(type) ? tensor : type; });
  };
  function.setType(FunctionType::get(function.getContext(), convert(function.getArgumentTypes()),
                                     convert(function.getResultTypes())));
  if (!function.isExternal())
    for (auto [argument, type] : llvm::zip(function.getArguments(), function.getArgumentTypes()))
      argument.setType(type);
}

} // namespace skerry::tfrt
