// Two passes for the attributes by which TensorFlow ties nodes together by name.
#include "backends/tensorflow/graph/passes.h"
#include "dialects/tf/variables.h"

namespace skerry::tensorflow {

#define GEN_PASS_DEF_DROPCOLOCATION
#define GEN_PASS_DEF_KEEPTABLENAMES
#include "backends/tensorflow/graph/passes.h.inc"

namespace {

/// Colocation goes by the names of nodes, which optimizing has merged or removed.
struct DropColocation : impl::DropColocationBase<DropColocation> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](Operation *op) { op->removeDiscardableAttr("_class"); });
  }
};

/// Otherwise tf.saved_model.load renames each node's table apart, and the initializer fills a table
/// that no signature reads.
struct KeepTableNames : impl::KeepTableNamesBase<KeepTableNames> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](TableOp table) {
      if (tf::isTable(table) && !table.get<StringRef>("shared_name").empty())
        table->setAttr("use_node_name_sharing", BoolAttr::get(table->getContext(), true));
    });
  }
};

} // namespace

} // namespace skerry::tensorflow
