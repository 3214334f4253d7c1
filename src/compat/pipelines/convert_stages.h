// The stages of `convert`, as pipelines of the drop-in tools.
#pragma once

namespace skerry {

void registerConvertStages();

} // namespace skerry
