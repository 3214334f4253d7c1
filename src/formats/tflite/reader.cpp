#include "formats/tflite/reader.h"

#include "formats/tflite/buffers.h"
#include "formats/tflite/indexed_metadata.h"
#include "formats/tflite/options.h"
#include "formats/tflite/schema_bfbs_generated.h"
#include "support/text.h"

#include <flatbuffers/minireflect.h>
#include <flatbuffers/reflection.h>

namespace skerry::formats::lite {

namespace {

Error corrupt(const Twine &what) {
  return fail("{0}\nCopy or convert the model again.", what.str());
}

Expected<const tflite::Model *> verify(StringRef bytes) {
  if (bytes.size() < 8 || !tflite::ModelBufferHasIdentifier(bytes.begin()))
    return fail("it is not a .tflite file\nCheck the path, or copy the model again.");
  // Several tables may share what they point at, so only a bound on their number bounds the work.
  flatbuffers::Verifier verifier(bytes.bytes_begin(),
                                 std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1),
                                 /*_max_depth=*/16, std::min<size_t>(bytes.size() / 4, 1 << 26));
  if (!tflite::VerifyModelBuffer(verifier))
    return corrupt("it is truncated or corrupt");
  return tflite::GetModel(bytes.begin());
}

template <typename T>
size_t sizeOfList(const flatbuffers::Vector<T> *list) {
  return list ? list->size() : 0;
}

class Reader {
public:
  Reader(const InputFile &file, const tflite::Model &stored, OptionsOf optionsOf)
      : file(file), stored(stored), optionsOf(optionsOf),
        budget(kMostSharing * file->getBufferSize()) {}

  Expected<Model> read() {
    if (stored.version() != kSchemaVersion || sizeOfList(stored.subgraphs()) == 0)
      return corrupt("it has no subgraphs, or is not of version 3");
    model.description = textOf(stored.description());
    for (const tflite::SubGraph *subgraph : *stored.subgraphs())
      SKERRY_TRY(readSubgraph(*subgraph));
    for (size_t index = 0; index < sizeOfList(stored.signature_defs()); ++index)
      SKERRY_TRY(readSignature(*stored.signature_defs()->Get(index)));
    for (size_t index = 0; index < sizeOfList(stored.metadata()); ++index) {
      const tflite::Metadata &entry = *stored.metadata()->Get(index);
      model.metadata.emplace_back(textOf(entry.name()),
                                  charge(SKERRY_TRY(bufferAt(entry.buffer()))));
    }
    SKERRY_TRY(readAssociatedFiles());
    if (budget == 0)
      return corrupt("its tables describe far more than the file holds");
    SKERRY_TRY(detachIndexedMetadata(model));
    return std::move(model);
  }

private:
  /// Tables that share their lists may describe this many times the file's size, and no more.
  static constexpr size_t kMostSharing = 64;

  bool charge(size_t bytes) {
    budget -= std::min(bytes, budget);
    return budget > 0;
  }
  std::string charge(StringRef bytes) { return charge(bytes.size()) ? bytes.str() : ""; }
  std::string textOf(const flatbuffers::String *text) {
    return charge(text ? StringRef(text->string_view()) : "");
  }

  template <typename To, typename From>
  std::vector<To> copyOf(const flatbuffers::Vector<From> *list) {
    std::vector<From> items(charge(sizeOfList(list) * sizeof(From)) ? sizeOfList(list) : 0);
    if (!items.empty()) // old writers did not align their lists
      std::memcpy(items.data(), list->Data(), items.size() * sizeof(From));
    return {items.begin(), items.end()};
  }

  /// Large models keep their data after the flatbuffer. An offset of 0 or 1 means none.
  Expected<StringRef> bytesAt(const flatbuffers::Vector<uint8_t> *inside, uint64_t offset,
                              uint64_t size) {
    if (sizeOfList(inside) > 0)
      return StringRef(reinterpret_cast<const char *>(inside->data()), inside->size());
    StringRef outside = offset > 1 ? file->getBuffer().substr(offset, size) : "";
    if (offset > 1 && outside.size() != size)
      return corrupt("it is truncated");
    return outside;
  }

  Expected<StringRef> bufferAt(uint32_t index) {
    if (index == 0)
      return "";
    if (index >= sizeOfList(stored.buffers()))
      return corrupt("it refers to a buffer that it lacks");
    const tflite::Buffer &buffer = *stored.buffers()->Get(index);
    StringRef bytes = SKERRY_TRY(bytesAt(buffer.data(), buffer.offset(), buffer.size()));
    dataEnd = std::max(dataEnd, bytes.empty() ? nullptr : bytes.end());
    return bytes;
  }

  std::vector<int32_t> readIndices(tflite::SparseIndexVector kind, const void *table) {
    using enum tflite::SparseIndexVector;
    if (table && kind == Int32Vector)
      return copyOf<int32_t>(static_cast<const tflite::Int32Vector *>(table)->values());
    if (table && kind == Uint16Vector)
      return copyOf<int32_t>(static_cast<const tflite::Uint16Vector *>(table)->values());
    if (table && kind == Uint8Vector)
      return copyOf<int32_t>(static_cast<const tflite::Uint8Vector *>(table)->values());
    return {};
  }

  Sparsity readSparsity(const tflite::SparsityParameters &parameters) {
    Sparsity sparsity{copyOf<int32_t>(parameters.traversal_order()),
                      copyOf<int32_t>(parameters.block_map())};
    for (size_t index = 0; index < sizeOfList(parameters.dim_metadata()); ++index) {
      const tflite::DimensionMetadata &axis = *parameters.dim_metadata()->Get(index);
      sparsity.axes.push_back({axis.format() == tflite::DimensionType::SPARSE_CSR,
                               axis.dense_size(),
                               readIndices(axis.array_segments_type(), axis.array_segments()),
                               readIndices(axis.array_indices_type(), axis.array_indices())});
    }
    return sparsity;
  }

  Expected<std::optional<Shape>> readShape(const flatbuffers::Vector<int32_t> *sizes,
                                           bool hasRank) {
    auto shape = llvm::to_vector<6>(copyOf<int64_t>(sizes));
    Shape known(llvm::make_filter_range(shape, [](int64_t size) { return size != -1; }));
    if (std::ssize(shape) > kMaxRank || !checkedElementCount(known))
      return corrupt("its shape is invalid or impossibly large");
    llvm::replace(shape, int64_t{-1}, kOpenDim);
    return hasRank || !shape.empty() ? std::optional(shape) : std::nullopt;
  }

  Expected<TensorInfo> readTensor(const tflite::Tensor &source) {
    std::optional<DType> dtype = dtypeOf(source.type());
    const tflite::QuantizationParameters *scales = source.quantization();
    if (!dtype || source.external_buffer() != 0 || (scales && scales->details_type() != 0))
      return fail(
          "it has an element type, a quantization or outside data that skerry does not know\n"
          "Convert the model again without that option.");
    StringRef bytes = SKERRY_TRY(bufferAt(source.buffer()));
    bool isConstant = !bytes.empty() && !source.is_variable();
    TensorInfo tensor{textOf(source.name()), *dtype,
                      SKERRY_TRY(readShape(source.shape(), source.has_rank() || isConstant))};
    tensor.isVariable = source.is_variable();
    tensor.buffer = source.buffer();
    if (sizeOfList(source.shape_signature()) > 0 && !isConstant)
      tensor.defaultShape =
          std::exchange(tensor.shape, SKERRY_TRY(readShape(source.shape_signature(), true)))
              .value_or(Shape());
    if (scales)
      tensor.quantization = {copyOf<float>(scales->scale()), copyOf<int64_t>(scales->zero_point()),
                             scales->quantized_dimension(), copyOf<float>(scales->min()),
                             copyOf<float>(scales->max())};
    if (sizeOfList(source.variant_tensors()) > 0)
      if (const tflite::VariantSubType &held = *source.variant_tensors()->Get(0);
          dtypeOf(held.type()))
        tensor.contents = {*dtypeOf(held.type()),
                           SKERRY_TRY(readShape(held.shape(), held.has_rank()))};
    if (!isConstant)
      return tensor;

    Shape shape = *tensor.shape;
    if (source.sparsity()) {
      tensor.sparsity = readSparsity(*source.sparsity());
      shape = {static_cast<int64_t>(bytes.size() / std::max<size_t>(sizeOf(*dtype), 1))};
    }
    if (checkedElementCount(*tensor.shape))
      tensor.data = decodeBuffer(bytes, file, *dtype, shape);
    if (!tensor.data)
      return corrupt("its data does not fill its shape");
    return tensor;
  }

  Expected<std::vector<int32_t>> readTensorIndices(const flatbuffers::Vector<int32_t> *list,
                                                   int32_t lowest = 0) {
    std::vector<int32_t> indices = copyOf<int32_t>(list);
    for (int32_t index : indices)
      if (index < lowest || index >= std::ssize(model.subgraphs.back().tensors))
        return corrupt("it refers to a tensor that its subgraph lacks");
    return indices;
  }

  Expected<Operator> readOperator(const tflite::Operator &source) {
    if (source.opcode_index() >= sizeOfList(stored.operator_codes()))
      return corrupt("it has no operator code");
    const tflite::OperatorCode &code = *stored.operator_codes()->Get(source.opcode_index());
    Operator op{std::max(code.builtin_code(),
                         static_cast<tflite::BuiltinOperator>(code.deprecated_builtin_code())),
                code.version(), SKERRY_TRY(readTensorIndices(source.inputs(), -1)),
                SKERRY_TRY(readTensorIndices(source.outputs()))};
    if (source.intermediates())
      op.intermediates = SKERRY_TRY(readTensorIndices(source.intermediates()));
    if (op.code == tflite::BuiltinOperator::CUSTOM) {
      op.customCode = textOf(code.custom_code());
      std::string options =
          charge(SKERRY_TRY(bytesAt(source.custom_options(), source.large_custom_options_offset(),
                                    source.large_custom_options_size())));
      op.customOptions.assign(options.begin(), options.end());
      return op;
    }
    std::optional<tflite::BuiltinOptions> table = optionsOf(op.code);
    if (!table)
      return fail("it has the builtin code {0}, which skerry does not know\nConvert the model "
                  "again without StableHLO ops.",
                  static_cast<int>(op.code));
    op.optionsTable = *table;
    op.options = SKERRY_TRY(readOptions(
        *table, source.builtin_options_type() == *table ? source.builtin_options() : nullptr));
    return op;
  }

  Error readSubgraph(const tflite::SubGraph &source) {
    Subgraph &subgraph = model.subgraphs.emplace_back(Subgraph{textOf(source.name())});
    auto place = [&](StringRef kind, size_t index) {
      return formatted("{0} {1} of subgraph {2}", kind, index, model.subgraphs.size() - 1);
    };
    for (size_t index = 0; index < sizeOfList(source.tensors()); ++index) {
      Expected<TensorInfo> tensor = readTensor(*source.tensors()->Get(index));
      if (!tensor)
        return at(place("tensor", index), tensor.takeError());
      subgraph.tensors.push_back(std::move(*tensor));
    }
    subgraph.inputs = SKERRY_TRY(readTensorIndices(source.inputs()));
    subgraph.outputs = SKERRY_TRY(readTensorIndices(source.outputs()));
    for (size_t index = 0; index < sizeOfList(source.operators()); ++index) {
      Expected<Operator> op = readOperator(*source.operators()->Get(index));
      if (!op)
        return at(place("operator", index), op.takeError());
      subgraph.operators.push_back(std::move(*op));
    }
    return Error::success();
  }

  Error readSignature(const tflite::SignatureDef &source) {
    Signature &signature = model.signatures.emplace_back(
        Signature{textOf(source.signature_key()), source.subgraph_index()});
    for (auto [list, ports] : {std::pair(source.inputs(), &signature.inputs),
                               std::pair(source.outputs(), &signature.outputs)})
      for (size_t index = 0; index < sizeOfList(list); ++index)
        ports->emplace_back(textOf(list->Get(index)->name()), list->Get(index)->tensor_index());
    return signature.subgraph < model.subgraphs.size()
               ? Error::success()
               : corrupt("the signature " + quote(signature.key) + " has no subgraph");
  }

  Error readAssociatedFiles() {
    // An archive that is the data of the last buffer belongs to that buffer.
    if (dataEnd == file->getBufferEnd() || !endsInZip(file->getBuffer()))
      return Error::success();
    constexpr uint64_t kMostBytes = uint64_t{1} << 30;
    uint64_t total = 0;
    for (const ZipEntry &entry : SKERRY_TRY(readZip(file->getBuffer()))) {
      total += entry.size;
      if (total > kMostBytes)
        return fail("its associated files take more than 1 GB\nShip them beside the model.");
      std::string scratch;
      model.associatedFiles.push_back({entry.name.str(), SKERRY_TRY(entry.read(scratch)).str()});
    }
    return Error::success();
  }

  const InputFile &file;
  const tflite::Model &stored;
  OptionsOf optionsOf;
  size_t budget;
  const char *dataEnd = nullptr;
  Model model;
};

} // namespace

Expected<Model> readModel(const InputFile &file, OptionsOf optionsOf) {
  return Reader(file, *SKERRY_TRY(verify(file->getBuffer())), optionsOf).read();
}

/// Whether each union that has a value also says of what type.
static bool areUnionsTyped(const tflite::SubGraph *subgraph) {
  for (size_t index = 0; index < sizeOfList(subgraph->operators()); ++index)
    if (const tflite::Operator &op = *subgraph->operators()->Get(index);
        op.builtin_options() && op.builtin_options_type() == tflite::BuiltinOptions::NONE)
      return false;
  auto isTyped = [](const tflite::DimensionMetadata *axis) {
    using enum tflite::SparseIndexVector;
    return (!axis->array_segments() || axis->array_segments_type() != NONE) &&
           (!axis->array_indices() || axis->array_indices_type() != NONE);
  };
  for (size_t index = 0; index < sizeOfList(subgraph->tensors()); ++index)
    if (const tflite::SparsityParameters *sparsity = subgraph->tensors()->Get(index)->sparsity();
        sparsity && sparsity->dim_metadata() &&
        !std::all_of(sparsity->dim_metadata()->begin(), sparsity->dim_metadata()->end(), isTyped))
      return false;
  return true;
}

Expected<std::string> describeFlatbuffer(StringRef bytes) {
  // The visitor also follows deprecated fields and untyped unions, which `verify` passes over.
  const auto *subgraphs = SKERRY_TRY(verify(bytes))->subgraphs();
  const reflection::Schema &schema = *reflection::GetSchema(tflite::ModelBinarySchema::data());
  if (!flatbuffers::Verify(schema, *schema.root_table(), bytes.bytes_begin(),
                           std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)) ||
      (subgraphs && !std::all_of(subgraphs->begin(), subgraphs->end(), areUnionsTyped)))
    return corrupt("it is truncated or corrupt");
  flatbuffers::ToStringVisitor visitor("\n", /*quotes=*/false, "  ", /*vdelimited=*/false);
  flatbuffers::IterateFlatBuffer(bytes.bytes_begin(), tflite::ModelTypeTable(), &visitor);
  return visitor.s;
}

} // namespace skerry::formats::lite
