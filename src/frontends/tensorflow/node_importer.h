// Works out the attributes and result types of one node, from the row of its op.
#pragma once

#include "dialects/table/table_op.h"
#include "formats/graph.h"
#include "frontends/tensorflow/attributes.h"

namespace skerry {

/// A node's attributes and types, ready to become an op.
struct NodeParts {
  const OpSpec *spec = nullptr; // null for an op that is not in TensorFlow's registry
  SmallVector<Attribute, 8> attrs;
  SmallVector<Attribute, 4> derivedAttrs;
  SmallVector<NamedAttribute, 2> otherAttrs;
  SmallVector<Type, 2> resultTypes;

  /// One of `attrs` or `derivedAttrs`, or null.
  Attribute find(StringRef name) const;

  /// The element type of each value of `args`, which are some of the spec's.
  Expected<SmallVector<Type, 2>> elementTypesOf(ArrayRef<ArgSpec> args, MLIRContext *context) const;
};

struct GraphImportOptions {
  /// Also imports what running the model does not need: unused functions, gradients, annotations.
  bool keepsEverything = false;
  bool trustsRecordedShapes = false; // those in `_output_shapes`
};

/// Reads single nodes against the rows of their ops.
class NodeImporter {
public:
  NodeImporter(MLIRContext *context, const formats::Graph &graph, AttributeImporter &attributes,
               GraphImportOptions options = {})
      : context(context), graph(graph), attributes(attributes), options(options) {}

  Expected<NodeParts> import(const formats::Node &node);

  /// The row of the op that stands for nodes of this type; null if it is unknown.
  const OpSpec *findSpec(StringRef opType);

private:
  struct OpInfo {
    const OpSpec *spec = nullptr;
    SmallVector<Attribute> defaults, derivedDefaults;
  };

  const OpInfo &infoFor(StringRef opType);
  Error importAttrs(const formats::Node &node, NodeParts &parts);
  Error applyRecordedRanks(const formats::Node &node, NodeParts &parts);
  Error refineSourceType(const formats::Node &node, NodeParts &parts) const;

  MLIRContext *context;
  const formats::Graph &graph;
  AttributeImporter &attributes;
  GraphImportOptions options;
  llvm::StringMap<OpInfo> ops;
};

} // namespace skerry
