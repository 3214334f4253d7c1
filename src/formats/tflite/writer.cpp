// The flatbuffer is built without the constants' data. They follow it in the file, and each
// buffer's offset is then pointed at its place there, so no weight passes through the builder.
#include "formats/tflite/writer.h"

#include "formats/tflite/buffers.h"
#include "formats/tflite/options.h"
#include "support/error.h"
#include "support/text.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::formats::lite {
namespace {

using flatbuffers::Offset;

template <typename T>
using OffsetList = Offset<flatbuffers::Vector<Offset<T>>>;

constexpr uint32_t kSchemaVersion = 3;
constexpr uint64_t kBufferAlignment = 16;
constexpr uint64_t kTailPadding = 16; // XNNPACK reads a little past the end of a buffer

class Writer {
public:
  explicit Writer(const Model &model) : model(model) {}

  Error write(Output &file) {
    assignBuffers();
    SKERRY_TRY(buildModel());
    std::vector<PlacedBuffer> placed;
    uint64_t end = builder.GetSize();
    for (const StorageRef &bytes : buffers) {
      if (!bytes)
        continue;
      placed.push_back(
          {bytes, llvm::alignTo(end + sizeof(flatbuffers::uoffset_t), kBufferAlignment)});
      end = placed.back().offset + bytes->size();
      if (end + kTailPadding >= FLATBUFFERS_MAX_BUFFER_SIZE)
        return fail("the weights take more than the 2 GB that skerry writes to a .tflite\n"
                    "Split the model with --input and --output.");
    }
    pointBuffersAt(placed);
    SKERRY_TRY(file.reserve(end + kTailPadding));
    SKERRY_TRY(file.writeAt(
        0, {reinterpret_cast<const char *>(builder.GetBufferPointer()), builder.GetSize()}));
    return writeBuffers(placed, file);
  }

private:
  /// Buffer 0 is empty by convention. Then each tensor has one, which stays empty unless it is the
  /// first to hold its data, and then each metadata entry.
  void assignBuffers() {
    std::vector<const Tensor *> constants = {nullptr};
    for (const Subgraph &subgraph : model.subgraphs)
      for (const TensorInfo &tensor : subgraph.tensors)
        constants.push_back(tensor.data ? &*tensor.data : nullptr);
    bufferOfTensor = findFirstEqual(constants);
    for (auto [index, data] : llvm::enumerate(constants))
      buffers.push_back(data && bufferOfTensor[index] == index ? encodeBuffer(*data) : nullptr);
    for (const auto &[name, bytes] : model.metadata)
      buffers.push_back(viewStorage(bytes));
  }

  void pointBuffersAt(ArrayRef<PlacedBuffer> placed) {
    uint8_t *start = builder.GetBufferPointer();
    for (const tflite::Buffer *buffer : *tflite::GetModel(start)->buffers()) {
      const uint8_t *field = reinterpret_cast<const flatbuffers::Table *>(buffer)->GetAddressOf(
          tflite::Buffer::VT_DATA);
      if (!field)
        continue;
      uint64_t lengthAt = placed.consume_front().offset - sizeof(flatbuffers::uoffset_t);
      flatbuffers::WriteScalar<flatbuffers::uoffset_t>(start + (field - start),
                                                       lengthAt - (field - start));
    }
  }

  template <typename T, typename Items, typename Build>
  Expected<OffsetList<T>> buildList(const Items &items, Build build) {
    std::vector<Offset<T>> offsets;
    for (const auto &item : items) {
      Offset<T> offset = SKERRY_TRY(Expected<Offset<T>>(build(item)));
      offsets.push_back(offset);
    }
    return builder.CreateVector(offsets);
  }

  Expected<Offset<tflite::Tensor>> buildTensor(const TensorInfo &tensor) {
    std::optional<tflite::TensorType> type = tensorTypeOf(tensor.dtype);
    Shape sizes = tensor.shape.value_or(Shape());
    if (!type || llvm::any_of(sizes, [](int64_t size) { return size > INT32_MAX; }))
      return fail("node {0}: a .tflite cannot hold a {1}{2} tensor\n"
                  "Cut the model with --input or --output to leave it out.",
                  quote(tensor.name), nameOf(tensor.dtype), formatShape(sizes));
    auto buildShape = [&](int32_t open) {
      return builder.CreateVector<int32_t>(sizes.size(), [&](size_t axis) {
        return sizes[axis] == kOpenDim ? open : static_cast<int32_t>(sizes[axis]);
      });
    };
    auto shape = buildShape(1);
    auto signature = llvm::is_contained(sizes, kOpenDim) ? buildShape(-1) : 0;
    auto name = builder.CreateString(tensor.name);
    auto quantization = tflite::CreateQuantizationParameters(builder);
    return tflite::CreateTensor(builder, shape, *type, bufferOfTensor[++tensorCount], name,
                                quantization, /*is_variable=*/false, signature,
                                tensor.shape.has_value());
  }

  Expected<Offset<tflite::Operator>> buildOperator(const Operator &op) {
    // One entry serves all uses of a code, with the highest version that any of them needs.
    auto [code, isNew] = versionOfCode.try_emplace({op.code, op.customCode}, op.version);
    code->second = std::max(code->second, op.version);
    auto inputs = builder.CreateVector(op.inputs);
    auto outputs = builder.CreateVector(op.outputs);
    Offset<void> options = SKERRY_TRY(writeOptions(builder, op.optionsTable, op.options));
    auto customOptions = op.customOptions.empty() ? 0 : builder.CreateVector(op.customOptions);
    return tflite::CreateOperator(builder, code - versionOfCode.begin(), inputs, outputs,
                                  op.optionsTable, options, customOptions);
  }

  Expected<Offset<tflite::SubGraph>> buildSubgraph(const Subgraph &subgraph) {
    auto tensors = SKERRY_TRY(buildList<tflite::Tensor>(
        subgraph.tensors, [&](const TensorInfo &tensor) { return buildTensor(tensor); }));
    auto operators = SKERRY_TRY(buildList<tflite::Operator>(
        subgraph.operators, [&](const Operator &op) { return buildOperator(op); }));
    auto inputs = builder.CreateVector(subgraph.inputs);
    auto outputs = builder.CreateVector(subgraph.outputs);
    return tflite::CreateSubGraph(builder, tensors, inputs, outputs, operators,
                                  builder.CreateString(subgraph.name));
  }

  Offset<tflite::OperatorCode> buildCode(tflite::BuiltinOperator code, StringRef custom,
                                         int version) {
    auto oldCode = std::min(code, tflite::BuiltinOperator::PLACEHOLDER_FOR_GREATER_OP_CODES);
    auto customCode = custom.empty() ? 0 : builder.CreateString(custom.str());
    tflite::OperatorCodeBuilder entry(builder);
    builder.ForceDefaults(custom.empty()); // tools that patch versions in place need the field
    entry.add_version(version);
    builder.ForceDefaults(false);
    entry.add_custom_code(customCode);
    entry.add_builtin_code(code);
    entry.add_deprecated_builtin_code(static_cast<int8_t>(oldCode));
    return entry.Finish();
  }

  Offset<tflite::SignatureDef> buildSignature(const Signature &signature) {
    auto buildPorts = [&](const Signature::Ports &ports) {
      return cantFail(buildList<tflite::TensorMap>(ports, [&](const auto &port) {
        return tflite::CreateTensorMap(builder, builder.CreateString(port.first), port.second);
      }));
    };
    auto inputs = buildPorts(signature.inputs);
    auto outputs = buildPorts(signature.outputs);
    return tflite::CreateSignatureDef(builder, inputs, outputs, builder.CreateString(signature.key),
                                      signature.subgraph);
  }

  Error buildModel() {
    auto subgraphs = SKERRY_TRY(buildList<tflite::SubGraph>(
        model.subgraphs, [&](const Subgraph &subgraph) { return buildSubgraph(subgraph); }));
    auto codes = cantFail(buildList<tflite::OperatorCode>(versionOfCode, [&](auto entry) {
      return buildCode(entry.first.first, entry.first.second, entry.second);
    }));
    auto placeholder = builder.CreateVector(std::vector<uint8_t>());
    auto bufferList = cantFail(buildList<tflite::Buffer>(buffers, [&](const StorageRef &bytes) {
      return tflite::CreateBuffer(builder, bytes ? placeholder : 0);
    }));
    uint32_t buffer = tensorCount;
    auto metadata = cantFail(buildList<tflite::Metadata>(model.metadata, [&](const auto &entry) {
      return tflite::CreateMetadata(builder, builder.CreateString(entry.first), ++buffer);
    }));
    auto signatures = cantFail(buildList<tflite::SignatureDef>(
        model.signatures, [&](const Signature &signature) { return buildSignature(signature); }));
    auto description = builder.CreateString(model.description);
    tflite::FinishModelBuffer(builder, tflite::CreateModel(builder, kSchemaVersion, codes,
                                                           subgraphs, description, bufferList, 0,
                                                           metadata, signatures));
    return Error::success();
  }

  const Model &model;
  flatbuffers::FlatBufferBuilder builder;
  std::vector<StorageRef> buffers;    // null where empty
  std::vector<size_t> bufferOfTensor; // tensors count from 1, through all subgraphs
  uint32_t tensorCount = 0;
  llvm::MapVector<std::pair<tflite::BuiltinOperator, StringRef>, int> versionOfCode;
};

} // namespace

Error writeModel(const Model &model, Output &file) { return Writer(model).write(file); }

} // namespace skerry::formats::lite
