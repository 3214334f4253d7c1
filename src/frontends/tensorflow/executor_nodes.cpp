#include "frontends/tensorflow/executor_nodes.h"

#include "dialects/tf_executor/ops.h"
#include "frontends/tensorflow/node_order.h"

namespace skerry {

using namespace tf_executor;

/// The IR tells the `Ref` variants of these ops by their types.
static StringRef withoutRef(StringRef opType) {
  opType.consume_front("Ref");
  return opType;
}

bool isExecutorNode(const formats::Node &node) {
  return llvm::is_contained<StringRef>({"Switch", "Merge", "Enter", "Exit", "NextIteration"},
                                       withoutRef(node.op)) ||
         llvm::is_contained<StringRef>({"_SwitchN", "LoopCond", "ControlTrigger"}, node.op);
}

Operation *createExecutorNode(OpBuilder &builder, Location location, const formats::Node &node,
                              const NodeParts &parts, ValueRange data, ValueRange controls) {
  StringRef name = isBackEdge(node) ? "NextIteration.Source" : withoutRef(node.op);
  OperationState state(location, ("tf_executor." + name).str(), data, parts.resultTypes,
                       parts.otherAttrs);
  state.addOperands(controls);
  if (isBackEdge(node))
    state.addTypes(builder.getType<TokenType>());
  state.addTypes(builder.getType<ControlType>());
  for (StringAttr attrName : state.name.getAttributeNames())
    if (Attribute value = parts.find(attrName))
      state.addAttribute(attrName, value);
  if (Attribute type = parts.find("T"))
    state.addAttribute("T", type);
  return builder.create(state);
}

} // namespace skerry
