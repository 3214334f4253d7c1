#include "formats/python_lines.h"

#include "formats/proto/debug_info.pb.h"
#include "support/error.h"
#include "support/input_file.h"
#include "support/text.h"

#include "llvm/Support/Path.h"

namespace skerry::formats {

using Info = proto::GraphDebugInfo;

template <typename Map, typename Key>
static const typename Map::mapped_type *findIn(const Map &map, const Key &key) {
  auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

static std::string findLine(const Info &info, const std::string &node) {
  const uint64_t *traceId = findIn(info.name_to_trace_id(), node);
  const Info::Trace *trace =
      traceId ? findIn(info.traces_by_id(), *traceId) : findIn(info.traces(), node);
  if (!trace)
    return "";
  SmallVector<const Info::Frame *> frames(llvm::make_pointer_range(trace->frames()));
  for (uint64_t id : trace->frame_ids())
    frames.push_back(findIn(info.frames_by_id(), id));
  for (const Info::Frame *frame : llvm::reverse(frames)) {
    if (!frame || frame->file_index() < 0 || frame->file_index() >= info.files_size())
      continue;
    StringRef file = info.files(frame->file_index());
    if (!file.contains("site-packages") && !file.contains("dist-packages"))
      return formatted("{0}:{1}",
                       printable(llvm::sys::path::filename(file, llvm::sys::path::Style::windows)),
                       frame->line());
  }
  return "";
}

std::vector<std::string> findPythonLines(StringRef folder, ArrayRef<StringRef> nodes) {
  std::vector<std::string> lines(nodes.size());
  Info info;
  if (auto file = llvm::expectedToOptional(openInput(folder + "/debug/saved_model_debug_info.pb"));
      file && info.ParseFromString((*file)->getBuffer().str()))
    for (auto [line, node] : llvm::zip(lines, nodes))
      line = findLine(info, node.contains('@') ? node.str() : node.str() + "@");
  return lines;
}

} // namespace skerry::formats
