#include "dialects/tfl/model_attributes.h"

namespace skerry::tfl {

constexpr StringRef kMarker = "tensors";

Location makeTensorLocation(MLIRContext *context, ArrayRef<StringRef> names) {
  auto parts = llvm::map_to_vector(names, [&](StringRef name) -> Location {
    return NameLoc::get(StringAttr::get(context, name));
  });
  return FusedLoc::get(context, parts, StringAttr::get(context, kMarker));
}

std::optional<StringRef> findTensorName(Value value) {
  auto fused = dyn_cast<FusedLoc>(value.getLoc());
  auto marker = fused ? dyn_cast_if_present<StringAttr>(fused.getMetadata()) : nullptr;
  unsigned position = isa<OpResult>(value) ? cast<OpResult>(value).getResultNumber() : 0;
  if (!marker || marker != kMarker || position >= fused.getLocations().size())
    return std::nullopt;
  auto named = dyn_cast<NameLoc>(fused.getLocations()[position]);
  return named ? std::optional(named.getName().strref()) : std::nullopt;
}

} // namespace skerry::tfl
