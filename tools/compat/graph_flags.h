// The flags for importing a GraphDef, which `tf-mlir-translate` and `tf_tfl_translate` share.
#pragma once

#include "frontends/tensorflow/whole_graph.h"
#include "support/input_file.h"

#include "llvm/Support/CommandLine.h"

namespace skerry::tools {

/// The flags that say how a GraphDef is imported.
struct GraphFlags {
  /// Imports the GraphDef in `file`, which is text unless its name ends in .pb.
  Expected<OwningOpRef<ModuleOp>> import(MLIRContext &context, const InputFile &file);

  using Text = llvm::cl::opt<std::string>;
  using Switch = llvm::cl::opt<bool>;
  using Names = llvm::cl::list<std::string>;

  Names inputs{"tf-input-arrays", llvm::cl::desc("The tensors to start from"),
               llvm::cl::CommaSeparated};
  Text types{"tf-input-data-types",
             llvm::cl::desc("Their types, as in DT_FLOAT,DT_RESOURCE(2,3:DT_INT32)")};
  Text shapes{"tf-input-shapes", llvm::cl::desc("Their shapes, as in 1,?,3:*")};
  Names outputs{"tf-output-arrays", llvm::cl::desc("The tensors to return"),
                llvm::cl::CommaSeparated};
  Names controlOutputs{"tf-control-output-arrays",
                       llvm::cl::desc("The nodes to run for their effects"),
                       llvm::cl::CommaSeparated};
  Switch prunes{"tf-prune-unused-nodes", llvm::cl::desc("Drop the nodes that no output needs")};
  Switch isFunction{"tf-graph-as-function",
                    llvm::cl::desc("Take the inputs and outputs from _Arg and _Retval")};
  Switch trustsShapes{"tf-enable-unconditionally-use-set-output-shapes-on-import",
                      llvm::cl::desc("Take the shapes from _output_shapes")};
  Text compileDevice{"tf-xla-compile-device-type",
                     llvm::cl::desc("Mark @main to be compiled for this device")};
  Switch softPlacement{"tf-enable-soft-placement-on-import",
                       llvm::cl::desc("Mark @main as allowing soft placement")};

  // What these turn on always happens, or is left to a pass.
  Switch upgradesLegacy{"tf-upgrade-legacy", llvm::cl::Hidden, llvm::cl::init(true)};
  Switch infersShapes{"tf-enable-shape-inference-on-import", llvm::cl::Hidden};
  Switch convertsFedInputs{"tf-convert-legacy-fed-inputs", llvm::cl::Hidden};
  Switch keepsNames{"tf-set-original-tf-func-name-on-import", llvm::cl::Hidden};
  Text customOps{"tf-custom-opdefs", llvm::cl::Hidden};
};

} // namespace skerry::tools
