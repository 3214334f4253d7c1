// TensorFlow's standard cleanup pipeline, and its layout optimization.
#pragma once

namespace skerry {

/// Registers `--tf-standard-pipeline` and `--tf-layout-optimization`.
void registerSimplificationPipelines();

} // namespace skerry
