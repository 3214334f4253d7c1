#include "skerry/json.h"

#include <cmath>

namespace skerry {

using llvm::json::Array;
using llvm::json::Object;
using llvm::json::Value;

std::string toText(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

/// JSON has no infinity.
static Value toNumber(double number) { return std::isfinite(number) ? Value(number) : nullptr; }

template <typename Range, typename Convert>
static Array toArray(const Range &items, Convert convert) {
  Array array;
  for (const auto &item : items)
    array.push_back(convert(item));
  return array;
}

template <typename Range, typename Convert>
static Object toMap(const Range &entries, Convert convert) {
  Object map;
  for (const auto &[key, value] : entries)
    map[toText(key)] = convert(value);
  return map;
}

Value toJSON(const Port &port) {
  auto toSize = [](int64_t size) { return size == kDynamicDim ? Value(nullptr) : size; };
  Object object{{"key", toText(port.key)},
                {"tensor", toText(port.tensorName)},
                {"dtype", nameOf(port.dtype)},
                {"shape", port.shape ? Value(toArray(*port.shape, toSize)) : nullptr}};
  if (!port.otherKeys.empty())
    object["other_keys"] = toArray(port.otherKeys, toText);
  if (port.isShapeAssumed)
    object["is_shape_assumed"] = true;
  return object;
}

Value toJSON(const Signature &signature) {
  return Object{
      {"key", toText(signature.key)}, {"inputs", signature.inputs}, {"outputs", signature.outputs}};
}

Value toJSON(const UnsupportedOp &op) {
  return Object{{"type", toText(op.type)},
                {"reason", toText(op.reason)},
                {"place", toText(op.place)},
                {"count", op.count},
                {"is_custom", op.isCustom}};
}

Value toJSON(const QuantizeReport &report) {
  auto toOutput = [](const QuantizeReport::Output &output) {
    return Object{{"signature", toText(output.signature)},
                  {"key", toText(output.key)},
                  {"error", toNumber(output.error)},
                  {"agreement", output.agreement},
                  {"holds_labels", output.holdsLabels}};
  };
  auto toChange = [](const QuantizeReport::Change &change) {
    return Object{{"name", toText(change.name)}, {"op", change.op}, {"mode", change.mode}};
  };
  auto toLayer = [](const QuantizeReport::Layer &layer) {
    return Object{{"name", toText(layer.name)}, {"op", layer.op}, {"error", toNumber(layer.error)}};
  };
  return Object{{"samples", report.sampleCount},
                {"runtime", toText(report.runtime)},
                {"outputs", toArray(report.outputs, toOutput)},
                {"choice_error", report.choiceError ? toNumber(*report.choiceError) : nullptr},
                {"error", toNumber(report.error)},
                {"first_error", toNumber(report.firstError)},
                {"max_error", toNumber(report.maxError)},
                {"changed_layers", toArray(report.changes, toChange)},
                {"layers", toArray(report.costliestLayers, toLayer)},
                {"float_ops", toMap(report.floatOps, std::identity())}};
}

Value toJSON(const VerifyReport &report) {
  auto toOutput = [](const OutputError &output) {
    return Object{{"signature", toText(output.signature)},
                  {"key", toText(output.key)},
                  {"passes", output.passes},
                  {"error", toNumber(output.error)},
                  {"agreement", output.agreement},
                  {"largest_difference", toNumber(output.largestDifference)},
                  {"mismatch", toText(output.mismatch)},
                  {"runtime", nameOf(output.runtime)}};
  };
  Value first = nullptr;
  if (const std::optional<FirstDifference> &found = report.firstDifference)
    first = Object{{"node", toText(found->node)},
                   {"op", toText(found->opType)},
                   {"candidate_op", toText(found->candidateOp)},
                   {"error", toNumber(found->error)}};
  return Object{{"passes", report.passes()},
                {"runs", report.runs},
                {"tolerance", toNumber(report.tolerance)},
                {"runtime", toText(report.runtime)},
                {"notes", toArray(report.notes, toText)},
                {"failure", toText(report.failure)},
                {"outputs", toArray(report.outputs, toOutput)},
                {"first_difference", std::move(first)}};
}

static Value toJSON(const Slowdown &slowdown) {
  return Object{
      {"factor", toNumber(slowdown.factor)}, {"op", slowdown.op}, {"cause", slowdown.cause}};
}

Object toObject(const ConvertSummary &summary) {
  auto toCheck = [](const RemovedCheck &check) {
    return Object{{"type", check.type}, {"node", toText(check.node)}};
  };
  bool hasReport = !summary.quantization.outputs.empty() || !summary.quantization.floatOps.empty();
  return Object{{"signatures", summary.signatures},
                {"skipped_signatures", toArray(summary.skippedSignatures, toText)},
                {"states", summary.states},
                {"renamed_ports", toMap(summary.renamedPorts, toText)},
                {"op_count", summary.opCount},
                {"foreign_ops", toArray(summary.foreignOps, toText)},
                {"removed_checks", toArray(summary.removedChecks, toCheck)},
                {"bytes", summary.outputBytes},
                {"fixed_batches", toArray(summary.device.fixedBatches, toText)},
                {"arena_bytes", summary.device.arenaBytes},
                {"strips", summary.device.strips},
                {"slowdown", summary.slowdown ? toJSON(*summary.slowdown) : nullptr},
                {"quantization", hasReport ? toJSON(summary.quantization) : nullptr}};
}

static Value toNode(const Outline::Node &node) {
  auto toOperand = [](const Outline::Operand &operand) {
    return Object{{"type", operand.type}, {"source", operand.source}};
  };
  return Object{{"op", toText(node.op)},
                {"name", toText(node.name)},
                {"source_op", toText(node.sourceOp)},
                {"operands", toArray(node.operands, toOperand)},
                {"results", node.resultTypes},
                {"attributes", toMap(node.attributes, toText)},
                {"weight_bytes", node.weightBytes},
                {"arithmetic", node.arithmetic},
                {"off_xnnpack", node.offXnnpack}};
}

static Object toObject(const Outline &outline, bool hasGraphs) {
  auto toKind = [](const Outline::Total &total) {
    return Object{{"count", total.count},
                  {"weight_bytes", total.weightBytes},
                  {"arithmetic", total.arithmetic}};
  };
  auto toWeights = [](const Outline::Total &total) {
    return Object{{"count", total.count}, {"bytes", total.weightBytes}};
  };
  Outline::Total total = outline.total();
  Object object{{"op_count", total.count},
                {"weight_bytes", total.weightBytes},
                {"ops", toMap(outline.ops, toKind)},
                {"weights", toMap(outline.weights, toWeights)}};
  if (hasGraphs)
    object["graphs"] = toArray(outline.graphs, [](const Outline::Graph &graph) {
      return Object{{"name", toText(graph.name)}, {"nodes", toArray(graph.nodes, toNode)}};
    });
  return object;
}

static Object toObject(const LiteFacts &facts, bool hasGraphs) {
  Object object = toObject(facts.outline, hasGraphs);
  object["arithmetic"] = facts.outline.total().arithmetic;
  object["quantization"] = facts.quantization;
  object["oldest_runtime"] = toText(facts.oldestRuntime);
  object["peak_activation_bytes"] = facts.peakActivationBytes;
  object["arena_bytes"] = facts.arenaBytes;
  object["off_target"] = facts.offDevice;
  object["has_open_sizes"] = facts.hasDynamicSizes;
  object["off_xnnpack"] = toArray(facts.outline.countOffXnnpack(), [](const auto &entry) {
    return Object{
        {"op", toText(entry.first.first)}, {"reason", entry.first.second}, {"count", entry.second}};
  });
  return object;
}

Object toObject(const Inspection &inspection, bool hasGraphs) {
  auto toPart = [&](const auto &part) {
    return part ? Value(toObject(*part, hasGraphs)) : nullptr;
  };
  return Object{{"path", toText(inspection.path)},
                {"format", inspection.format},
                {"signatures", inspection.signatures},
                {"metadata", toMap(inspection.metadata, std::identity())},
                {"associated_files", toMap(inspection.associatedFiles, std::identity())},
                {"source", toPart(inspection.source)},
                {"tflite", toPart(inspection.lite)},
                {"converts", inspection.lite.has_value()},
                {"refusal", toText(inspection.refusal)},
                {"unsupported_ops", inspection.unsupportedOps}};
}

} // namespace skerry
