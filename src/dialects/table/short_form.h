// `tfl.add %a, %b {attributes} : type` if all types are equal, and otherwise
// `tfl.add(%a, %b) <{attributes}> : (type, type) -> type`.
#pragma once

#include "dialects/ir.h"

namespace skerry {

ParseResult parseShortForm(OpAsmParser &parser, OperationState &state);
void printShortForm(Operation *op, OpAsmPrinter &printer);

} // namespace skerry
