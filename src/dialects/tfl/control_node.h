// `%y, %done = tfl.control_node(%before) controls "tfl.neg"(%x) : (type) -> type`
#pragma once

#include "dialects/tfl/ops.h"

namespace skerry::tfl {

/// Puts `op` into a node that waits for `controls`, and that takes its place.
ControlNodeOp wrapInControlNode(Operation *op, ValueRange controls);

ParseResult parseControlNode(OpAsmParser &parser, OperationState &state);
void printControlNode(Operation *node, OpAsmPrinter &printer);

} // namespace skerry::tfl
