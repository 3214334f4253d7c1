#include "dialects/node_names.h"

#include "support/text.h"

namespace skerry {

Location makeNodeLocation(MLIRContext *context, StringRef opType, StringRef name,
                          StringRef function) {
  auto named = [&](const Twine &text) { return NameLoc::get(StringAttr::get(context, text)); };
  Location parts[] = {named(opType + ":"),
                      function.empty() ? named(name) : named(name + "@" + function)};
  return FusedLoc::get(context, parts, /*metadata=*/nullptr);
}

/// The first name in `location` that is, or is not, an op type. A callee comes before its caller.
static StringRef findName(Location location, bool isOpType) {
  if (auto named = dyn_cast<NameLoc>(location))
    return named.getName().strref().ends_with(":") == isOpType ? named.getName().strref() : "";
  if (auto call = dyn_cast<CallSiteLoc>(location))
    return findName(call.getCallee(), isOpType);
  if (auto fused = dyn_cast<FusedLoc>(location))
    for (Location part : fused.getLocations())
      if (StringRef name = findName(part, isOpType); !name.empty())
        return name;
  return "";
}

StringRef getQualifiedNodeName(Location location) { return findName(location, false); }

StringRef getNodeName(Location location) {
  StringRef name = findName(location, false);
  return name.take_front(name.rfind('@'));
}

StringRef getNodeOpType(Location location) { return findName(location, true).rtrim(':'); }

std::string describePlace(Location location) {
  if (StringRef name = getNodeName(location); !name.empty())
    return "node " + quote(name);
  if (auto place = location->findInstanceOf<FileLineColLoc>())
    return formatted("{0}:{1}:{2}", place.getFilename().strref(), place.getLine(),
                     place.getColumn());
  return "";
}

} // namespace skerry
