#include "api/graph_output.h"

#include "api/compile.h"
#include "api/saved_model_folder.h"
#include "backends/tensorflow/export/serving_graph.h"
#include "backends/tensorflow/pipeline.h"
#include "dialects/tfl/model_attributes.h"
#include "formats/assets.h"

#include <google/protobuf/text_format.h>

namespace skerry {

static Error lowerToGraphs(ModuleOp module, bool isFrozen) {
  if (tfl::isFromTflite(module))
    return fail(
        "a .tflite cannot become a TensorFlow graph again\nWrite a .tflite or a .mlir file.");
  return runStage(module, [&](OpPassManager &passes) { addGraphPasses(passes, isFrozen); });
}

static Error checkSize(const google::protobuf::Message &message) {
  if (!llvm::isInt<32>(static_cast<int64_t>(message.ByteSizeLong())))
    return fail("its frozen graph would take more than the 2 GB that TensorFlow reads\nSplit the "
                "model with --input and --output.");
  return Error::success();
}

Expected<std::map<std::string, std::string>> writeGraphDef(const ImportedModel &model, bool isText,
                                                           Output &output) {
  SKERRY_TRY(lowerToGraphs(*model.module, /*isFrozen=*/true));
  auto [graph, renamedPorts] = SKERRY_TRY(exportFrozenGraph(*model.module));
  std::string bytes;
  if (isText) {
    google::protobuf::TextFormat::PrintToString(graph, &bytes);
  } else {
    SKERRY_TRY(checkSize(graph));
    bytes = graph.SerializeAsString();
  }
  SKERRY_TRY(output.writeText([&](raw_ostream &stream) { stream << bytes; }));
  return std::move(renamedPorts);
}

Error writeSavedModel(const ImportedModel &model, OutputFolder &output) {
  SKERRY_TRY(lowerToGraphs(*model.module, /*isFrozen=*/false));
  proto::SavedModel saved = SKERRY_TRY(exportSavedModel(*model.module));
  SKERRY_TRY(checkSize(saved));
  std::map<std::string, InputFile> assets;
  for (const proto::AssetFileDef &asset : saved.meta_graphs(0).asset_file_def())
    assets[asset.filename()] =
        SKERRY_TRY(formats::openAsset(model.folder, "assets/" + asset.filename()));
  return replaceSavedModel(std::move(saved), assets, output);
}

} // namespace skerry
