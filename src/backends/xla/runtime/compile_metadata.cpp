#include "backends/xla/runtime/compile_metadata.h"

#include "backends/tensorflow/export/attr_value.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"
#include "dialects/tf_type/tensorflow_types.h"
#include "dialects/tf_type/types.h"
#include "support/text.h"

namespace skerry::xla {

using namespace tf_device;
using proto::CompileMetadata;

static Expected<SmallVector<Sharding, 0>> readList(Operation *cluster, StringRef name, size_t count,
                                                   int64_t cores) {
  auto list = cluster->getAttrOfType<ArrayAttr>(name);
  if (!list || list.size() != count || !llvm::all_of(list, llvm::IsaPred<StringAttr>))
    return fail("'{0}' is not a list of {1}\nRun -tf-tpu-sharding-identification first.", name,
                countOf(count, "string"));
  SmallVector<Sharding, 0> shardings;
  for (StringRef text : list.getAsValueRange<StringAttr>()) {
    Sharding sharding = SKERRY_TRY(at(name, Sharding::parse(text)));
    Ints used = sharding.cores;
    llvm::sort(used);
    bool fits = sharding.isTiled()     ? used == axesBetween(0, cores)
                : sharding.isMaximal() ? used.front() >= 0 && used.front() < cores
                                       : sharding.isReplicated();
    if (!fits)
      return fail("entry {0} of '{1}' does not fit a replica of {2}\n"
                  "Replicate the tensor, put it on one of the cores, or give each core one tile.",
                  shardings.size(), name, countOf(cores, "core"));
    shardings.push_back(std::move(sharding));
  }
  return shardings;
}

Expected<Shardings> readShardings(ClusterFuncOp cluster, int64_t cores) {
  Shardings shardings;
  shardings.inputs =
      SKERRY_TRY(readList(cluster, kInputShardings, cluster->getNumOperands(), cores));
  shardings.outputs =
      SKERRY_TRY(readList(cluster, kOutputShardings, cluster->getNumResults(), cores));
  return shardings;
}

static Error describeOperand(OpOperand &operand, CompileMetadata::Arg &arg) {
  std::optional<DType> dtype = toTensorFlowType(operand.get().getType());
  if (!dtype)
    return fail("operand {0} has no element type of TensorFlow's\nCast it to one.",
                operand.getOperandNumber());
  arg.set_dtype(static_cast<proto::DataType>(*dtype));
  arg.set_kind(dtype == DType::Resource ? CompileMetadata::Arg::VARIABLE
                                        : CompileMetadata::Arg::PARAMETER);
  exportShape(findShape(operand.get()), *arg.mutable_shape());
  return Error::success();
}

static void describeAssignment(const Placement &placement, proto::DeviceAssignment &assignment) {
  assignment.set_replica_count(static_cast<int32_t>(placement.replicas.size()));
  assignment.set_computation_count(static_cast<int32_t>(placement.coresPerReplica()));
  for (int64_t core : llvm::seq(placement.coresPerReplica())) {
    auto *devices = assignment.add_computation_devices();
    for (ArrayRef<Core> replica : placement.replicas)
      devices->add_replica_device_ids(replica[core].number);
  }
}

Expected<CompileMetadata> describeCluster(ClusterFuncOp cluster, FuncOp function,
                                          const Placement &placement, const Shardings &shardings) {
  CompileMetadata metadata;
  metadata.set_num_replicas(static_cast<int32_t>(placement.replicas.size()));
  metadata.set_num_cores_per_replica(static_cast<int32_t>(placement.coresPerReplica()));
  metadata.set_use_spmd_for_xla_partitioning(isSet(cluster, kUseSpmd));
  metadata.set_use_shardy_partitioner(isSet(cluster, "use_shardy_partitioner"));
  if (placement.isExplicit)
    describeAssignment(placement, *metadata.mutable_device_assignment());

  auto marker = cluster->getAttrOfType<StringAttr>("step_marker_location");
  auto location = CompileMetadata::STEP_MARK_AT_ENTRY;
  if (!marker ||
      (!marker.empty() && !CompileMetadata::StepMarkerLocation_Parse(marker.str(), &location)))
    return fail("'step_marker_location' is missing or unknown\nSet it to \"STEP_MARK_AT_ENTRY\".");
  metadata.set_step_marker_location(location);

  if (StringRef options = findString(cluster, "tpu_compile_options_proto");
      !options.empty() && !metadata.mutable_compile_options()->ParseFromString(options.str()))
    return fail("'tpu_compile_options_proto' is malformed\nUse a serialized TPUCompileOptions.");

  Ints bounded = findIntList(cluster, kBoundedOperands).value_or(Ints());
  for (OpOperand &operand : cluster->getOpOperands()) {
    unsigned index = operand.getOperandNumber();
    CompileMetadata::Arg &arg = *metadata.add_args();
    SKERRY_TRY(describeOperand(operand, arg));
    *arg.mutable_sharding() = shardings.inputs[index].message;
    auto same = function.getArgAttrOfType<BoolAttr>(index, kSameAcrossReplicas);
    arg.set_is_same_data_across_replicas(same && same.getValue());
    arg.add_is_bounded_dynamic_dim(llvm::is_contained(bounded, index));
  }
  for (const Sharding &sharding : shardings.outputs)
    *metadata.add_retvals()->mutable_sharding() = sharding.message;
  return metadata;
}

LogicalResult editMetadata(Operation *compile, function_ref<void(CompileMetadata &)> edit) {
  CompileMetadata metadata;
  if (!metadata.ParseFromString(findString(compile, "metadata").str()))
    return compile->emitOpError(
        "has malformed 'metadata'\nUse a serialized TPUCompileMetadataProto.");
  edit(metadata);
  compile->setAttr("metadata",
                   StringAttr::get(compile->getContext(), metadata.SerializeAsString()));
  return success();
}

Operation *findCompile(Operation *execute) {
  auto launch = execute->getOperands().back().getDefiningOp<LaunchOp>();
  return launch ? dyn_cast_if_present<tf::_TPUCompileMlirOp>(findWrappedOp(launch)) : nullptr;
}

SmallVector<CompileMetadata::Arg *> findArguments(Operation *execute, CompileMetadata &metadata) {
  int64_t core = cast<OpResult>(execute->getOperands().back()).getResultNumber() - 1;
  SmallVector<CompileMetadata::Arg *> arguments;
  for (CompileMetadata::Arg &arg : *metadata.mutable_args())
    if (arg.sharding().type() != proto::OpSharding::MAXIMAL ||
        llvm::is_contained(arg.sharding().tile_assignment_devices(), core))
      arguments.push_back(&arg);
  return arguments;
}

} // namespace skerry::xla
