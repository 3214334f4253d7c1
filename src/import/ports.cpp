#include "import/ports.h"

#include "dialects/tf_type/types.h"
#include "support/text.h"

namespace skerry {

Expected<TensorType> applyShape(StringRef name, TensorType declared,
                                const std::optional<Shape> &given) {
  TensorType wanted = makeTensorType(given, declared.getElementType());
  if (given && failed(verifyCompatibleShape(declared, wanted)))
    return fail("the input {0} has the shape {1}, so it cannot be {2}\n"
                "Give --input the same number of sizes, and change only those shown as '?'.",
                quote(name), formatShape(declared.getShape()), formatShape(*given));
  auto type = cast<TensorType>(refineType(declared, wanted));
  Shape sizes = type.hasRank() ? Shape(type.getShape()) : Shape();
  llvm::erase(sizes, kOpenDim);
  if (!checkedElementCount(sizes) || (type.hasRank() && type.getRank() > kMaxRank))
    return fail("the input {0} is impossibly large\nCheck its shape.", quote(name));
  return type;
}

} // namespace skerry
