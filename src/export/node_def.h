#pragma once

#include "dialects/ir.h"
#include "formats/proto/graph.pb.h"

namespace skerry {

/// The node for a `tf` op, with the attributes that its types imply and an empty name for each
/// input.
Expected<proto::NodeDef> exportNodeDef(Operation *op);

} // namespace skerry
