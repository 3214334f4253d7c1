// Test passes that show the results of the resource and side-effect analyses.
#pragma once

namespace skerry::tools {

/// Registers the passes that report what the analyses of resources and effects find, and the ops
/// that TensorFlow's tests of them make up.
void registerAnalysisFixtures();

} // namespace skerry::tools
