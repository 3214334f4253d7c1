// Imports parts of a TensorFlow graph, and the library functions that they reach, as a module.
#pragma once

#include "frontends/tensorflow/node_importer.h"

#include "llvm/ADT/StringSet.h"

#include <deque>
#include <future>

namespace skerry {

/// A tensor of the top-level graph that a caller provides.
struct Feed {
  std::string tensor;
  TensorType type;
};

/// A part of the top-level graph, to become a function.
struct GraphCut {
  std::vector<Feed> feeds;
  std::vector<std::string> fetches;
  std::vector<std::string> targets; // nodes that run for their effects
  std::vector<std::string> kept;    // nodes that are imported although nothing needs them
  std::vector<StringRef> firsts;    // nodes that come as early as their inputs allow
};

/// Builds a module from cuts of a graph and from the library functions that they reach.
class ModuleImporter {
public:
  ModuleImporter(MLIRContext *context, const formats::Graph &graph,
                 GraphImportOptions options = {});

  /// The type of a top-level tensor, as far as its node states it.
  Expected<TensorType> typeOf(StringRef tensor);

  Expected<FuncOp> importCut(StringRef name, const GraphCut &cut);

  /// Imports the functions that the cuts call, and hands over the module.
  Expected<OwningOpRef<ModuleOp>> finish();

  /// Keeps functions from taking `symbol`.
  void reserve(StringRef symbol) { symbols.insert(symbol); }

  /// The symbol of a library function, which `finish` will import.
  StringAttr importFunction(StringRef name);

  /// The type of a library function, with no shapes.
  Expected<FunctionType> typeOf(const formats::Function &function);

  /// `type` with what the attributes of an argument say of its shape and of what it holds. The
  /// other annotations are added to `annotations`.
  Expected<Type> importArgumentAttrs(Type type, ArrayRef<formats::NodeAttr> attrs,
                                     NamedAttrList &annotations);

  /// The name under which all nodes that stand for one variable or table know it. `function` is
  /// empty for a top-level node.
  std::string sharedNameOf(const formats::Node &resource, StringRef function = "") const;

  /// Whether a cut has had the top-level `node`.
  bool hasImported(const formats::Node &node) const {
    return importedNodes[graph.nodes().positionOf(node)];
  }

  MLIRContext *context;
  const formats::Graph &graph;
  const GraphImportOptions options;
  AttributeImporter attributes;
  NodeImporter nodes;

  /// In the TF2 layout each top-level handle is a variable of its own, whatever it calls itself.
  bool namesVariablesByNode = false;

private:
  StringAttr claimSymbol(StringRef stem, bool isNumbered);
  Error importLibraryFunction(StringRef name, StringAttr symbol);
  Error annotate(FuncOp function, StringRef name, const formats::Function &source);

  OwningOpRef<ModuleOp> module;
  std::vector<bool> importedNodes;
  llvm::StringSet<> symbols;
  llvm::StringMap<StringAttr> symbolOfFunction;
  std::deque<StringRef> pendingFunctions;
};

/// Registering TensorFlow's ops takes as long as reading a graph, so another core does it
/// meanwhile.
std::future<MLIRContext *> startLoadingDialects(MLIRContext &context);

} // namespace skerry
