#include "skerry/signatures.h"

#include "support/text.h"

namespace skerry::tools {

void printSignatures(ArrayRef<Signature> signatures, llvm::raw_ostream &out) {
  for (const Signature &signature : signatures) {
    out << "signature " << printable(signature.key) << '\n';
    for (const Port &port : signature.inputs) {
      out << "  input   " << printable(port.key) << "  " << port.describeType();
      if (!port.otherKeys.empty())
        out << "  (the same input as " << quoteAll(port.otherKeys) << ')';
      if (port.isShapeAssumed)
        out << "  (this shape is assumed; set another with --input)";
      out << '\n';
    }
    for (const Port &port : signature.outputs)
      out << "  output  " << printable(port.key) << "  " << port.describeType() << '\n';
  }
}

} // namespace skerry::tools
