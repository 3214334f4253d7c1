#include "dialects/tfl/model_attributes.h"

#include "formats/tflite/model.h"

namespace skerry::tfl {

constexpr StringRef kMarker = "tensors";

NamedBytes getMetadata(ModuleOp module) {
  NamedBytes found;
  if (auto entries = module->getAttrOfType<DictionaryAttr>(kMetadata))
    for (NamedAttribute entry : entries)
      if (auto bytes = dyn_cast<StringAttr>(entry.getValue()))
        found.emplace_back(entry.getName(), bytes);
  return found;
}

NamedBytes getAssociatedFiles(ModuleOp module) {
  NamedBytes found;
  if (auto files = module->getAttrOfType<ArrayAttr>(kAssociatedFiles))
    for (Attribute file : files)
      if (auto pair = dyn_cast<ArrayAttr>(file);
          pair && pair.size() == 2 && llvm::all_of(pair, llvm::IsaPred<StringAttr>))
        found.emplace_back(cast<StringAttr>(pair[0]), cast<StringAttr>(pair[1]));
  return found;
}

SmallVector<StringRef> getUnnamedMetadata(ModuleOp module) {
  SmallVector<StringRef> found;
  if (auto entries = module->getAttrOfType<ArrayAttr>(kUnnamedMetadata))
    for (Attribute entry : entries)
      if (auto bytes = dyn_cast<StringAttr>(entry))
        found.push_back(bytes);
  return found;
}

int32_t getDebugIndex(Operation *op) {
  auto index = dyn_cast_if_present<IntegerAttr>(op->getDiscardableAttr(kDebugIndex));
  return index ? static_cast<int32_t>(index.getValue().sextOrTrunc(32).getSExtValue())
               : formats::lite::kNoDebugIndex;
}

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
