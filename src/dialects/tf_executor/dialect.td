// The `tf_executor` dialect: a TensorFlow graph with its data edges, control edges and TF1 control
// flow.
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"

def TfExecutor_Dialect : Dialect {
  let name = "tf_executor";
  let cppNamespace = "::skerry::tf_executor";
  let summary = "A graph as TensorFlow's executor runs it: by data and control edges, in any order";
  let dependentDialects = ["::skerry::tf_type::TfTypeDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Control : TypeDef<TfExecutor_Dialect, "Control"> {
  let summary = "control";
  let mnemonic = "control";
}

def Token : TypeDef<TfExecutor_Dialect, "Token"> {
  let summary = "token";
  let mnemonic = "token";
}

class Executor_Op<string mnemonic, list<Trait> traits = []>
    : Op<TfExecutor_Dialect, mnemonic, traits> {
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

class Executor_Terminator<string mnemonic, string parent>
    : Op<TfExecutor_Dialect, mnemonic, [Terminator, HasParent<parent>]> {
  let arguments = (ins Variadic<AnyType>:$fetches);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ValueRange()); }]>];
  let assemblyFormat = "($fetches^ `:` type($fetches))? attr-dict";
  let hasVerifier = 1;
}

class Executor_Node<string mnemonic, dag inputs, dag outputs>
    : Executor_Op<mnemonic, [HasParent<"GraphOp">]> {
  let arguments = !con(inputs, (ins Variadic<Control>:$controlInputs));
  let results = !con(outputs, (outs Control:$control));
}

def GraphOp : Executor_Op<"graph", [SingleBlockImplicitTerminator<"FetchOp">]> {
  let summary = "Holds the nodes of a graph";
  let hasCanonicalizeMethod = 1;
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$bodyRegion);
}

def FetchOp : Executor_Terminator<"fetch", "GraphOp"> {
  let summary = "The graph's results, followed by the control edges that it waits for";
}

def IslandOp : Executor_Op<"island", [HasParent<"GraphOp">,
                                      SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "One node, made of ops that run in order";
  let hasCanonicalizeMethod = 1;
  let arguments = (ins Variadic<Control>:$controlInputs);
  let results = (outs Variadic<AnyType>:$outputs, Control:$control);
  let regions = (region SizedRegion<1>:$bodyRegion);
}

def YieldOp : Executor_Terminator<"yield", "IslandOp"> {
  let summary = "The island's results";
}

def SwitchOp : Executor_Node<"Switch", (ins AnyType:$data, TensorOf<[I1]>:$predicate),
                             (outs AnyType:$falseOutput, AnyType:$trueOutput)> {
  let summary = "Sends its data to one of two outputs; the other is dead";
}

def SwitchNOp : Executor_Node<"_SwitchN", (ins AnyTensor:$data, TensorOf<[I32]>:$index,
                                               I64Attr:$num_outs),
                              (outs Variadic<AnyTensor>:$outputs)> {
  let summary = "Sends its data to the output at an index; the others are dead";
}

def MergeOp : Executor_Op<"Merge", [HasParent<"GraphOp">]> {
  let summary = "Passes on the one input that is not dead";
  let arguments = (ins Variadic<AnyType>:$inputs_and_control);
  let results = (outs AnyTensor:$output, TensorOf<[I32]>:$value_index, Control:$control);
}

def EnterOp : Executor_Node<"Enter", (ins AnyType:$data, StrAttr:$frame_name,
                                          DefaultValuedAttr<BoolAttr, "false">:$is_constant,
                                          DefaultValuedAttr<I64Attr, "10">:$parallel_iterations),
                            (outs AnyType:$output)> {
  let summary = "Passes a value into the frame of a loop";
}

def ExitOp : Executor_Node<"Exit", (ins AnyType:$data), (outs AnyType:$output)> {
  let summary = "Passes a value out of the frame of a loop";
}

def LoopCondOp : Executor_Node<"LoopCond", (ins TensorOf<[I1]>:$input),
                               (outs TensorOf<[I1]>:$output)> {
  let summary = "Marks the condition of a loop";
}

def NextIterationSourceOp : Executor_Op<"NextIteration.Source", [HasParent<"GraphOp">]> {
  let summary = "Where a loop's back edge arrives; its token leads to where the edge starts";
  let results = (outs AnyType:$output, Token:$token, Control:$control);
  let hasCustomAssemblyFormat = 0;
  let assemblyFormat = "`:` type($output) attr-dict";
}

def NextIterationSinkOp : Executor_Op<"NextIteration.Sink", [HasParent<"GraphOp">]> {
  let summary = "Where a loop's back edge starts";
  let arguments = (ins Token:$token, AnyType:$input, Variadic<Control>:$controlInputs);
  let hasCustomAssemblyFormat = 0;
  let assemblyFormat = "`[` $token `]` $input (`,` $controlInputs^)? `:` type($input) attr-dict";
}

def ControlTriggerOp : Executor_Node<"ControlTrigger", (ins), (outs)> {
  let summary = "Runs after its inputs, even if they are dead";
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 0;
  let hasCustomAssemblyFormat = 0;
  let assemblyFormat = "$controlInputs attr-dict";
}
