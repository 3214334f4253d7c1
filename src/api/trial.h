// A conversion that writes nothing, and that goes on past the ops at which a pass stops.
#pragma once

#include "api/refusal.h"
#include "eval/signature.h"
#include "frontends/import.h"

namespace skerry {

struct Trial {
  /// Nothing for a .tflite, and if the model cannot be imported or its calls inlined.
  static std::optional<Trial> run(MLIRContext &context, const LiteRequest &request);

  ImportedModel source; // with its calls inlined, and no more
  std::vector<legalize::Obstacle> obstacles;
  std::vector<Signature> signatures; // with their inferred shapes, if it got that far
};

} // namespace skerry
