// The test flag for the decomposition of `tf` ops.
#pragma once

namespace skerry::tools {

/// Registers the `-test` flag under which TensorFlow runs `--tf-decompose-ops`.
void registerSimplifyFixtures();

} // namespace skerry::tools
