// Test passes that stand in for the variables and files of a loaded model.
#pragma once

namespace skerry::tools {

/// Registers the flags under which TensorFlow's tests run passes on a model with made-up variables
/// and files.
void registerModelFixtures();

} // namespace skerry::tools
