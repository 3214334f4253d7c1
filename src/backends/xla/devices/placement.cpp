#include "backends/xla/devices/placement.h"

#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/ops.h"
#include "formats/proto/tpu.pb.h"
#include "support/text.h"

#include <map>

namespace skerry::xla {

using namespace tf_device;

using Hosts = SmallVector<SmallVector<Core>>;

/// x, y, z, and the core on the chip.
constexpr size_t kMeshRank = 4;

Expected<int64_t> countCores(Operation *cluster) {
  auto cores = cluster->getAttrOfType<IntegerAttr>(kCoresPerReplica);
  if (!cores || cores.getValue().getSExtValue() < 1)
    return fail("the cluster does not say how many cores a replica has\n"
                "Set '{0}' to a positive integer.",
                kCoresPerReplica);
  return cores.getValue().getSExtValue();
}

Expected<Hosts> listTpus(ModuleOp module) {
  SmallVector<DeviceName> devices = SKERRY_TRY(listDevices(module));
  llvm::sort(devices, [](const DeviceName &left, const DeviceName &right) {
    return std::tie(left.replica, left.task, left.id) <
           std::tie(right.replica, right.task, right.id);
  });
  Hosts hosts;
  int64_t count = 0;
  for (const DeviceName &system : devices) {
    if (system.type != "TPU_SYSTEM" || system.id != 0)
      continue;
    SmallVector<Core> &cores = hosts.emplace_back();
    for (const DeviceName &device : devices)
      if (device.type == "TPU" && device.host() == system.host())
        cores.push_back({device, count++});
    if (cores.empty() || cores.size() != hosts.front().size() ||
        system.job != hosts.front().front().device.job)
      return fail("the host {0} has no TPUs, or differs from the first in their number or its job\n"
                  "List the hosts of one TPU system in the module's 'tf.devices'.",
                  quote(system.host().str()));
  }
  if (hosts.empty())
    return fail(
        "the module has no TPU_SYSTEM device\nList the hosts' devices in its 'tf.devices'.");
  return hosts;
}

/// One core for each replica, in the order of the devices.
static Expected<Hosts> assignInOrder(const Hosts &hosts, int64_t replicas, int64_t cores) {
  Hosts assigned;
  for (ArrayRef<Core> host : hosts)
    for (const Core &core : host)
      assigned.push_back({core});
  if (cores != 1 || (replicas != 1 && replicas != std::ssize(assigned)))
    return fail("{0} of {1} cannot be placed on {2} without a topology\n"
                "Give the cluster a 'topology' and a 'device_assignment'.",
                countOf(replicas, "replica"), countOf(cores, "core"),
                countOf(assigned.size(), "TPU"));
  assigned.truncate(replicas);
  return assigned;
}

/// The core at each point of the mesh.
static Expected<std::map<Ints, Core>> readTopology(StringRef bytes, const Hosts &hosts) {
  proto::Topology topology;
  if (!topology.ParseFromString(bytes.str()) || topology.mesh_shape_size() != kMeshRank)
    return fail("'topology' is not a serialized TopologyProto with a mesh of rank 4\n"
                "Use the one that initializing the TPU system returns.");
  size_t perHost = hosts.front().size();
  if (topology.num_tasks() != std::ssize(hosts) ||
      topology.num_tpu_devices_per_task() != std::ssize(hosts.front()) ||
      std::cmp_not_equal(topology.device_coordinates_size(), hosts.size() * perHost * kMeshRank))
    return fail("'topology' does not describe the module's {0} with {1} each\n"
                "Use the topology of the system in 'tf.devices'.",
                countOf(hosts.size(), "host"), countOf(perHost, "TPU"));

  std::map<Ints, Core> mesh;
  for (ArrayRef<Core> host : hosts)
    for (const Core &core : host) {
      auto first = topology.device_coordinates().begin() + core.number * kMeshRank;
      Ints point(first, first + kMeshRank);
      bool isInside = llvm::all_of_zip(point, topology.mesh_shape(), [](int64_t at, int64_t size) {
        return at >= 0 && at < size;
      });
      if (!isInside || !mesh.emplace(point, core).second)
        return fail("'topology' puts a TPU at {0}, which is taken or outside the mesh\n"
                    "Use the one that initializing the TPU system returns.",
                    formatShape(point));
    }
  return mesh;
}

static Expected<Hosts> assignByPoints(std::map<Ints, Core> free, ArrayRef<int64_t> points,
                                      int64_t replicas, int64_t cores) {
  if (checkedElementCount({replicas, cores, kMeshRank}) != std::ssize(points))
    return fail("'device_assignment' has {0} for {1} of {2}\nGive four coordinates for each core.",
                countOf(points.size(), "number"), countOf(replicas, "replica"),
                countOf(cores, "core"));
  Hosts assigned(replicas);
  for (int64_t index : llvm::seq(replicas * cores)) {
    Ints point(points.slice(index * kMeshRank, kMeshRank));
    auto core = free.extract(point);
    if (!core)
      return fail("'device_assignment' names {0}, where no TPU is free\n"
                  "Name each point of the topology at most once.",
                  formatShape(point));
    assigned[index / cores].push_back(core.mapped());
  }
  return assigned;
}

Expected<Placement> placeCluster(Operation *cluster) {
  int64_t cores = SKERRY_TRY(countCores(cluster));
  auto replicate = cluster->getParentOfType<ReplicateOp>();
  int64_t replicas = replicate ? replicate.getN() : 1;
  auto topology = cluster->getAttrOfType<StringAttr>("topology");
  std::optional<Ints> points = findIntList(cluster, "device_assignment");
  if (!topology || !points || (topology.empty() && !points->empty()))
    return fail("the cluster needs a string 'topology' and a list of integers 'device_assignment'\n"
                "Leave both empty to give each replica one core.");

  Hosts hosts = SKERRY_TRY(listTpus(cluster->getParentOfType<ModuleOp>()));
  Placement placement{hosts.front().front().device.hostCpu().str(), {}, !topology.empty()};
  if (placement.isExplicit) {
    std::map<Ints, Core> mesh = SKERRY_TRY(readTopology(topology, hosts));
    placement.replicas = SKERRY_TRY(assignByPoints(std::move(mesh), *points, replicas, cores));
  } else {
    placement.replicas = SKERRY_TRY(assignInOrder(hosts, replicas, cores));
  }
  return placement;
}

Expected<std::string> findHost(Operation *cluster, int64_t core) {
  if (cluster->getParentOfType<ReplicateOp>())
    return hostAlias(core);
  if (cluster->hasAttr("topology"))
    return SKERRY_TRY(placeCluster(cluster)).replicas.front()[core].device.hostCpu().str();
  for (const DeviceName &device : SKERRY_TRY(listDevices(cluster->getParentOfType<ModuleOp>())))
    if (device.type == "CPU")
      return device.str();
  return fail("the module has no CPU for the ops that are not compiled\n"
              "List one in its 'tf.devices'.");
}

} // namespace skerry::xla
