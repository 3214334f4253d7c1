// The tools that stand in for TensorFlow's, with their flags.
#pragma once

#include "support/error.h"

namespace skerry::tools {

/// `tf-opt`, `litert-opt` and `tf-tfrt-opt`: run passes on IR.
int runOpt(int argc, char **argv);

/// `tf-mlir-translate`: between GraphDef text and IR.
Error runGraphTranslate(int argc, char **argv);

/// `flatbuffer_translate`: between .tflite and IR.
Error runFlatbufferTranslate(int argc, char **argv);

/// `flatbuffer_to_string`: prints every field of a .tflite.
Error runFlatbufferToString(int argc, char **argv);

/// `tf_tfl_translate`: from GraphDef text to .tflite.
Error runTfliteTranslate(int argc, char **argv);

/// `tflite_convert`: `skerry convert` under TensorFlow's flags.
Error runTfliteConvert(int argc, char **argv);

} // namespace skerry::tools
