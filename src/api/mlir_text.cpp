#include "api/mlir_text.h"

#include "dialects/tf_type/constants.h"
#include "dialects/tfl/wide_biases.h"

namespace skerry {

Error exportMlir(ModuleOp module, Output &file) {
  embedWeights(module);
  tfl::narrowBiasTypes(module);
  return file.writeText([&](raw_ostream &stream) {
    module.print(stream, OpPrintingFlags().enableDebugInfo().assumeVerified());
  });
}

} // namespace skerry
