// A model can mark a function as the implementation of a larger op. These put that op in its place.
#pragma once

#include "dialects/ir.h"

namespace skerry::legalize {

constexpr llvm::StringLiteral kImplements = "tf._implements";

/// Makes `function` return what `emit` computes from its arguments.
void replaceBody(FuncOp function, function_ref<SmallVector<Value>(OpBuilder &)> emit);

/// Makes the body of `function` one custom op.
void becomeCustomOp(FuncOp function, StringRef code, ArrayRef<uint8_t> options);

void setImplements(FuncOp function, StringRef implemented);

Error checkArity(FuncOp function, unsigned arguments, unsigned results);

} // namespace skerry::legalize
