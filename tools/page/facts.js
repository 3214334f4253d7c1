// The tables beside the graph. A stage is a model as saved, or as a .tflite.

function section(title, headings, rows) {
  return rows.length ? [element("h2", title), table(headings, rows)] : [];
}

function link(text, onClick) {
  return Object.assign(element("button", text), { onclick: onClick });
}

function compareStages(stages) {
  const facts = [
    ["Ops", "op_count", String],
    ["Weights", "weight_bytes", formatBytes],
    ["Arithmetic", "arithmetic", formatCount],
    ["Peak activations", "peak_activation_bytes", formatBytes],
    ["Quantization", "quantization", String],
    ["Oldest runtime", "oldest_runtime", String],
  ].filter(([, key]) => stages.some((stage) => key in stage));
  const rows = facts.map(([name, key, format]) =>
    [name, ...stages.map((stage) => (key in stage ? format(stage[key]) : ""))]);
  const isOpen = stages.some((stage) => stage.has_open_sizes);
  const title = isOpen ? "Summary, with each open size at 1" : "Summary";
  return section(title, ["", ...stages.map(({ label }) => label)], rows);
}

function describeSignature({ key, inputs, outputs }) {
  const row = (role) => ({ key, dtype, shape }) =>
    [`${role} ${key}`, `${dtype}[${shape?.map((size) => size ?? "?") ?? "*"}]`];
  return section(`Signature ${key}`, [], [...inputs.map(row("input")), ...outputs.map(row("output"))]);
}

function describeErrors({ verification, quantization }, find) {
  const outputs = verification?.outputs ?? quantization?.outputs ?? [];
  const layers = quantization?.layers ?? [], first = verification?.first_difference;
  const verdict = !verification ? "Error by output"
    : verification.passes ? "The models agree" : "The models differ";
  const { runtime, failure, notes = [] } = verification ?? quantization ?? {};
  const remarks = [`Checked on ${runtime}.`, ...(failure ? [failure] : []), ...notes];
  return [
    ...(runtime ? [element("h2", verdict), ...remarks.map((text) => element("p", text))] : []),
    ...(outputs.length ? [table(["Output", "Error"],
      outputs.map(({ key, error, mismatch }) => [key, mismatch || formatError(error)]))] : []),
    ...section("First tensor that differs", [],
      first ? [[link(first.node, () => find(first.node)), formatError(first.error)]] : []),
    ...section("Error by layer", ["Layer", "Own error"], layers.map(({ name, error }) =>
      [link(name, () => find(name)), shareCell(formatError(error), error, layers[0].error)])),
  ];
}

function describeCosts(stage, find) {
  const isLite = "arithmetic" in stage;
  const costs = ({ weight_bytes, arithmetic }) => !isLite ? [] : [
    shareCell(formatBytes(weight_bytes), weight_bytes, stage.weight_bytes),
    shareCell(formatCount(arithmetic), arithmetic, stage.arithmetic),
  ];
  const share = ({ weight_bytes, arithmetic }) => !isLite ? 0
    : weight_bytes / (stage.weight_bytes || 1) + arithmetic / (stage.arithmetic || 1);
  const kinds = Object.entries(stage.ops)
    .sort(([, left], [, right]) => share(right) - share(left) || right.count - left.count);
  const heaviest = stage.graphs.flatMap(({ nodes }) => nodes).filter(share)
    .sort((left, right) => share(right) - share(left)).slice(0, 10);
  const headings = isLite ? ["Weights", "Arithmetic"] : [];
  const linkTo = (text) => link(text, () => find(text, stage));
  return [
    ...section(`Ops ${stage.label}`, ["Op", "Count", ...headings],
      kinds.map(([op, total]) => [linkTo(op), `${total.count}`, ...costs(total)])),
    ...section("Heaviest layers", ["Layer", ...headings],
      heaviest.map((node) => [linkTo(node.name || node.op), ...costs(node)])),
    ...section("Not on XNNPACK (dashed)", [],
      (stage.off_xnnpack ?? []).map(({ op, count, reason }) => [linkTo(op), `${count}`, reason])),
  ];
}

function describeNode(node, goTo) {
  const facts = [
    ["Source node", node.name],
    ["Source op", node.source_op],
    ["Weights", node.weight_bytes && formatBytes(node.weight_bytes)],
    ["Arithmetic", node.arithmetic && formatCount(node.arithmetic)],
    ["Not on XNNPACK", node.off_xnnpack],
  ];
  const operand = ({ type, source }) =>
    [source === null ? "stored" : link("computed", () => goTo(source)), type];
  return [
    element("h2", node.op),
    table([], facts.filter(([, value]) => value)),
    ...section("Operands", [], node.operands.map(operand)),
    ...section("Results", [], node.results.map((type, index) => [`${index}`, type])),
    ...section("Attributes", [], Object.entries(node.attributes)),
  ];
}
