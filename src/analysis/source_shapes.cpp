#include "analysis/source_shapes.h"

#include "analysis/handle_flow.h"
#include "analysis/list_shapes.h"
#include "analysis/operand_shapes.h"
#include "analysis/shape_analysis.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/control_flow.h"

namespace skerry {
namespace {

/// Each round passes over the whole function. One input may tell the shape of the next, but such
/// chains are short.
constexpr unsigned kMostRounds = 24;

/// The shapes that users ask of values.
using Requirements = DenseMap<Value, Dims>;

bool lacksRank(Value value) {
  return isa<UnrankedTensorType>(value.getType()) && !isHandle(value) && !value.use_empty();
}

/// The length of a shape is a rank as well.
bool dependsOnUnknownRank(Value value) {
  auto shape = value.getDefiningOp<tf::ShapeOp>();
  return lacksRank(shape ? shape.getInput() : value);
}

/// Of two requirements that contradict each other, the first stays.
void require(Requirements &requirements, Value value, ArrayRef<Dim> shape) {
  Dims sizes = toDims(toShape(shape)); // symbols belong to one forward pass
  Dims &known = requirements.try_emplace(value, sizes).first->second;
  known = unify(known, sizes).value_or(known);
}

/// One pass from the last op to the first.
class BackwardPass {
public:
  BackwardPass(ShapeAnalysis &forward, Assumptions assumptions)
      : forward(forward), assumptions(assumptions) {}

  void run(Block &block, Requirements &requirements) {
    for (Operation &op : llvm::reverse(block.without_terminator())) {
      if (tf::isLoop(&op)) {
        visitLoop(&op, requirements);
      } else if (tf::isBranching(&op)) {
        visitBranches(&op, requirements);
      } else if (isa<TableOp>(op) && llvm::any_of(op.getOperands(), dependsOnUnknownRank)) {
        visit(TableOp(&op), requirements);
      }
    }
  }

private:
  std::optional<Dims> findShape(Value value, const Requirements &requirements) {
    const std::optional<Dims> &known = forward[value].shape;
    auto required = requirements.find(value);
    if (required == requirements.end())
      return known;
    return known ? unify(*known, required->second).value_or(*known) : required->second;
  }

  void visit(TableOp op, Requirements &requirements) {
    FactsByOperand operands;
    for (Value operand : op->getOperands()) {
      operands[operand] = forward[operand];
      operands[operand].shape = findShape(operand, requirements);
    }
    ResultShapes results;
    for (Value result : op->getResults())
      results.push_back(findShape(result, requirements));
    inferOperandShapes(op, operands, results, assumptions);
    for (const auto &[operand, facts] : operands)
      if (dependsOnUnknownRank(operand) && facts.shape)
        require(requirements, operand, *facts.shape);
  }

  /// Only what all branches ask holds outside them.
  void visitBranches(Operation *op, Requirements &requirements) {
    SmallVector<Requirements, 2> branches;
    for (Region &region : op->getRegions()) {
      Requirements &own = branches.emplace_back();
      for (auto [result, yielded] : llvm::zip(op->getResults(), tf::yieldOf(region)->getOperands()))
        if (std::optional<Dims> shape = findShape(result, requirements))
          require(own, yielded, *shape);
      run(region.front(), own);
    }
    for (Value value : branches.front().keys()) {
      std::optional<Dims> common = findShape(value, branches.front());
      for (const Requirements &other : llvm::drop_begin(branches))
        common = joinShapes(common, findShape(value, other));
      if (common)
        require(requirements, value, *common);
    }
    require(requirements, op->getOperand(0), {});
  }

  /// The body may never run, but the condition does, on the loop's operands.
  void visitLoop(Operation *loop, Requirements &requirements) {
    Region &condition = tf::conditionOf(loop);
    require(requirements, tf::yieldOf(condition)->getOperand(0), {});
    runFirstTurn(condition, requirements);
    if (assumptions >= Assumptions::LoopsRun)
      visitLoopBody(loop, requirements);
  }

  void visitLoopBody(Operation *loop, Requirements &requirements) {
    Region &body = tf::bodyOf(loop);
    for (auto [initial, argument, next] :
         llvm::zip(loop->getOperands(), body.getArguments(), tf::yieldOf(body)->getOperands()))
      if (std::optional<Dims> shape = findShape(initial, requirements);
          shape && lacksRank(argument))
        for (Value carried : {Value(argument), next})
          require(requirements, carried, Dims(shape->size(), Dim()));
    runFirstTurn(body, requirements);
  }

  void runFirstTurn(Region &region, Requirements &requirements) {
    run(region.front(), requirements);
    for (auto [argument, initial] :
         llvm::zip(region.getArguments(), region.getParentOp()->getOperands()))
      if (requirements.contains(argument))
        require(requirements, initial, requirements.lookup(argument));
  }

  ShapeAnalysis &forward;
  Assumptions assumptions;
};

/// Alternates forward and backward passes, and assumes something only when no more can be proved.
class Solver {
public:
  explicit Solver(Block &body) : body(body) {}

  void run() {
    std::unique_ptr<ShapeAnalysis> forward = runForward(arguments);
    Assumptions assumptions = Assumptions::None;
    for (unsigned round = 0; forward && round < kMostRounds; ++round) {
      Requirements requirements;
      BackwardPass(*forward, assumptions).run(body, requirements);
      if (std::unique_ptr<ShapeAnalysis> next = refineArguments(requirements, assumptions)) {
        forward = std::move(next);
        assumptions = Assumptions::None;
        continue;
      }
      if (assumptions == Assumptions::LoopsRun)
        break;
      if (assumptions == Assumptions::None)
        proven = std::move(requirements);
      assumptions = static_cast<Assumptions>(llvm::to_underlying(assumptions) + 1);
    }
  }

  Requirements arguments;
  DenseSet<Value> assumed;
  Requirements proven; // given the shapes of the arguments

private:
  /// Null if an op cannot take `shapes`.
  std::unique_ptr<ShapeAnalysis> runForward(const Requirements &shapes) const {
    auto forward = std::make_unique<ShapeAnalysis>();
    for (BlockArgument argument : body.getArguments())
      if (shapes.contains(argument))
        forward->assume(argument, {shapes.at(argument)});
    Error error =
        captureDiagnostics(body.back().getContext(), [&] { return forward->visit(body); });
    return llvm::errorToBool(std::move(error)) ? nullptr : std::move(forward);
  }

  /// Refines the arguments' shapes by `requirements`, and returns the analysis that follows. Null
  /// if they add nothing that fits.
  std::unique_ptr<ShapeAnalysis> refineArguments(const Requirements &requirements,
                                                 Assumptions assumptions) {
    Requirements refined = arguments;
    SmallVector<Value> changed;
    for (Value argument : llvm::make_filter_range(body.getArguments(), lacksRank)) {
      if (!requirements.contains(argument))
        continue;
      require(refined, argument, requirements.at(argument));
      if (!arguments.contains(argument) ||
          toShape(arguments.at(argument)) != toShape(refined.at(argument)))
        changed.push_back(argument);
    }
    std::unique_ptr<ShapeAnalysis> forward = changed.empty() ? nullptr : runForward(refined);
    if (!forward)
      return nullptr;
    if (assumptions != Assumptions::None || !assumed.empty())
      assumed.insert_range(changed);
    arguments = std::move(refined);
    return forward;
  }

  Block &body;
};

SmallVector<Value> findUnrankedSources(Block &body) {
  SmallVector<Value> sources(llvm::make_filter_range(body.getArguments(), lacksRank));
  for (Operation &op : body)
    for (Value result : llvm::make_filter_range(op.getResults(), lacksRank))
      if (op.getNumRegions() == 0 && !(isa<TableOp>(op) && hasShapeRule(TableOp(&op).getSpec())))
        sources.push_back(result);
  return sources;
}

} // namespace

SmallVector<SourceShape> inferSourceShapes(FuncOp function) {
  SmallVector<SourceShape> shapes;
  if (!function.getBody().hasOneBlock())
    return shapes;
  SmallVector<Value> sources = findUnrankedSources(function.front());
  if (sources.empty())
    return shapes;
  Solver solver(function.front());
  solver.run();
  for (Value source : sources)
    if (const Requirements &known = isa<OpResult>(source) ? solver.proven : solver.arguments;
        known.contains(source))
      shapes.push_back({source, toShape(known.at(source)), solver.assumed.contains(source)});
  return shapes;
}

} // namespace skerry
