// A model's graphs and totals as plain data, for `inspect` and the report.
#pragma once

#include "support/llvm.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace skerry {

/// A model's graphs, as people look at them. Constants are part of the ops that use them.
struct Outline {
  struct Operand {
    std::string type;
    std::optional<size_t> source; // the node that computes it; nothing for a constant or a variable
  };

  /// An op, or an input or an output of its graph.
  struct Node {
    std::string op;             // "Conv2D" or "CONV_2D", or else "input" or "output"
    std::string name, sourceOp; // of the TensorFlow node that it came from
    std::vector<Operand> operands;
    std::vector<std::string> resultTypes;
    std::vector<std::pair<std::string, std::string>> attributes;
    uint64_t weightBytes = 0; // of the constants that it is the first to use
    uint64_t arithmetic = 0;  // in a .tflite, with each dynamic size taken as 1
    std::string offXnnpack;   // in a .tflite, why XNNPACK does not take it
  };

  /// A function, a branch or the body of a loop. Its nodes come after their sources.
  struct Graph {
    std::string name;
    std::vector<Node> nodes;
  };

  struct Total {
    uint64_t count = 0, weightBytes = 0, arithmetic = 0;
  };

  /// The sums over all kinds of op, and over all weights.
  Total total() const;

  /// By kind of op and reason.
  std::map<std::pair<std::string, std::string>, uint64_t> countOffXnnpack() const;

  std::vector<Graph> graphs;
  std::map<std::string, Total> ops;     // by kind
  std::map<std::string, Total> weights; // by element type, where `count` is of elements
};

} // namespace skerry
