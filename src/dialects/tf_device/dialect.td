// The `tf_device` dialect: groups of ops that run on one device, on many replicas, or in parallel.
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TfDevice_Dialect : Dialect {
  let name = "tf_device";
  let cppNamespace = "::skerry::tf_device";
  let summary = "Groups of ops that run on a device, on many replicas, or side by side";
  let dependentDialects = ["::skerry::tf_type::TfTypeDialect"];
}

class Device_Op<string mnemonic, list<Trait> traits = []> : Op<TfDevice_Dialect, mnemonic, traits>;

class Device_RegionOp<string mnemonic, list<Trait> traits = []>
    : Device_Op<mnemonic, traits # [SingleBlockImplicitTerminator<"ReturnOp">,
                                    RecursiveMemoryEffects]> {
  let results = (outs Variadic<AnyType>:$results);
}

def ReturnOp : Device_Op<"return", [Terminator, Pure]> {
  let summary = "The results of the region";
  let arguments = (ins Variadic<AnyType>:$results);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ValueRange()); }]>];
  let assemblyFormat = "attr-dict ($results^ `:` type($results))?";
}

def LaunchOp : Device_RegionOp<"launch"> {
  let summary = "Runs its ops on one device";
  let arguments = (ins StrAttr:$device);
  let hasCanonicalizeMethod = 1;
  let hasRegionVerifier = 1;
  let regions = (region SizedRegion<1>:$bodyRegion);
}

def ClusterOp : Device_RegionOp<"cluster"> {
  let summary = "Ops that are compiled together";
  let arguments = (ins OptionalAttr<StrAttr>:$policy);
  let hasCanonicalizeMethod = 1;
  let hasRegionVerifier = 1;
  let regions = (region SizedRegion<1>:$bodyRegion);
}

def LaunchFuncOp : Device_Op<"launch_func"> {
  let summary = "Calls a function on one device";
  let arguments = (ins StrAttr:$device, FlatSymbolRefAttr:$func, Variadic<AnyType>:$args);
  let results = (outs Variadic<AnyType>:$results);
}

def ClusterFuncOp : Device_Op<"cluster_func", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function that is compiled as a whole";
  let arguments = (ins FlatSymbolRefAttr:$func, Variadic<AnyType>:$args);
  let results = (outs Variadic<AnyType>:$results);
}

def ParallelExecuteOp : Device_RegionOp<"parallel_execute"> {
  let summary = "Runs its regions at the same time. Its results are theirs, one after the other";
  let regions = (region VariadicRegion<SizedRegion<1>>:$regions);
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The results that come from the region at `index`.
    ResultRange getRegionOutputs(unsigned index);
  }];
}

def ReplicateOp : Device_RegionOp<"replicate", [AttrSizedOperandSegments]> {
  let summary = "Runs its ops once for each of `n` replicas, and gives `n` results for each value";
  let description = [{
    Each `n` replicated inputs make one argument of the region, and then each packed input makes one.
    `devices` lists, for each name that the region uses as a device, the device of each replica.
  }];
  let arguments = (ins Variadic<AnyType>:$replicated_inputs, Variadic<AnyType>:$packed_inputs,
                   ConfinedAttr<I32Attr, [IntMinValue<2>]>:$n, OptionalAttr<DictionaryAttr>:$devices);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    unsigned getNumReplicatedArguments() { return getReplicatedInputs().size() / getN(); }
    bool isPacked(BlockArgument argument) { return argument.getArgNumber() >= getNumReplicatedArguments(); }

    /// The operands that `argument` stands for: one for each replica, or one for all.
    MutableArrayRef<OpOperand> getOperandsFor(BlockArgument argument);
    Value getReplicaOperand(BlockArgument argument, unsigned replica) {
      return getOperandsFor(argument)[isPacked(argument) ? 0 : replica].get();
    }
  }];
}

def SendOp : Device_Op<"send"> {
  let summary = "Sends a value to another host";
  let arguments = (ins AnyType:$value, StrAttr:$key, StrAttr:$dst_host);
  let assemblyFormat = "$value $key $dst_host attr-dict `:` type($value)";
}

def ReceiveOp : Device_Op<"receive"> {
  let summary = "Receives a value from another host";
  let arguments = (ins StrAttr:$key, StrAttr:$src_host);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$key $src_host attr-dict `:` type($result)";
}

def RemoteRunOp : Device_Op<"remote_run"> {
  let summary = "Calls a function on another host";
  let arguments = (ins StrAttr:$host, FlatSymbolRefAttr:$callee, Variadic<AnyType>:$callee_args);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat =
      "$host $callee `(` $callee_args `)` attr-dict `:` functional-type($callee_args, $results)";
}
