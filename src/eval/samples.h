// Reads the user's sample inputs from .npy and .npz files.
#pragma once

#include "eval/signature.h"
#include "formats/npy.h"

namespace skerry {

/// The user's examples of a model's inputs, read one at a time.
///
/// In a .npz or .npy file the first axis counts the samples. In a folder of such files, an array
/// that fits its input is one sample. A batch axis of size 1 may be left out.
class Samples {
public:
  /// Checks the names and shapes of all arrays.
  static Expected<Samples> open(StringRef path, std::vector<Port> inputs);

  size_t size() const { return ends.back(); }

  /// A tensor for each input. Fails on a NaN or an infinity. Reading in order is quickest.
  Expected<SmallVector<Tensor, 1>> read(size_t index);

  /// The number of the file that holds a sample, and the sample's row in it.
  std::pair<size_t, size_t> locate(size_t index) const;

  /// The name of a file, without its folder.
  StringRef nameOf(size_t file) const;

private:
  /// The array for one input.
  struct Source {
    std::string place;
    formats::NpyArray array;
    bool isStack; // its first axis counts samples
    bool lacksBatch;

    int64_t count() const { return isStack ? array.shape().front() : 1; }
  };

  Error load(size_t file);

  std::vector<Port> inputs;
  std::vector<std::string> files;
  bool isFolder = false;
  std::vector<size_t> ends; // the number of samples up to and in each file
  size_t loadedFile = 0;
  std::vector<Source> sources; // of that file
};

} // namespace skerry
