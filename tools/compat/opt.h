#pragma once

namespace skerry::tools {

/// `tf-opt` and `litert-opt`: run passes on IR, with the flags of TensorFlow's tools.
int runOpt(int argc, char **argv);

} // namespace skerry::tools
