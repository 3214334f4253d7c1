// Puts the page together, and keeps track of the graph and the node that are shown.

const LARGEST_SHEET = 3000; // in nodes; a longer graph is shown in parts

const { title, models, results } = JSON.parse(byId("data").textContent);
const stages = models.flatMap(({ source, tflite }) => [source, tflite].filter(Boolean));
stages.forEach((stage, index) => {
  stage.label = stages.length === 1 ? "as saved" : index === 0 ? "before" : "after";
});

// The last stage comes first, and in it the largest graph.
const sheets = stages.toReversed().flatMap((stage) =>
  stage.graphs.toSorted((left, right) => right.nodes.length - left.nodes.length).flatMap((graph) =>
    Array.from({ length: Math.ceil(graph.nodes.length / LARGEST_SHEET) }, (_, part) => {
      const first = part * LARGEST_SHEET, nodes = graph.nodes.slice(first, first + LARGEST_SHEET);
      const label = `${stage.label}: ${graph.name}${part ? `, part ${part + 1}` : ""}`;
      return { stage, graph, first, nodes, label };
    })));

let shown = null, matches = [], nextMatch = 0;
const canvas = new Canvas(pick);

function show(sheet) {
  if (sheet === shown) return;
  shown = sheet;
  byId("graphs").selectedIndex = sheets.indexOf(sheet);
  byId("details").hidden = true;
  canvas.draw(sheet.nodes, sheet.first);
}

function pick(index) {
  const { graph } = shown;
  const goTo = (number) => reveal(
    sheets.findLast((sheet) => sheet.graph === graph && sheet.first <= number),
    number % LARGEST_SHEET);
  canvas.select(index);
  byId("details").replaceChildren(...describeNode(shown.nodes[index], goTo));
  byId("details").hidden = false;
}

function reveal(sheet, index) {
  show(sheet);
  canvas.centre(index);
  pick(index);
}

function revealNextMatch() {
  if (!matches.length) return;
  const position = nextMatch++ % matches.length;
  reveal(...matches[position]);
  byId("matches").textContent = `${position + 1} of ${matches.length}`;
}

/** Whole names come before parts of names, and then the matches in `stage` before others. */
function find(text, stage = shown.stage) {
  byId("search").value = text;
  const wanted = text.trim().toLowerCase();
  const rate = ({ op, name }) => Math.max(...[op, name].map((label) =>
    label.toLowerCase() === wanted ? 4 : 2 * label.toLowerCase().includes(wanted)));
  matches = sheets
    .flatMap((sheet) => sheet.nodes.map((node, index) => [sheet, index, rate(node)]))
    .filter(([, , rating]) => wanted && rating)
    .map(([sheet, index, rating]) => [sheet, index, rating + (sheet.stage === stage)])
    .sort((left, right) => right[2] - left[2]);
  nextMatch = 0;
  byId("matches").textContent = wanted && "no match";
  revealNextMatch();
}

document.title = byId("title").textContent = title;
byId("facts").append(
  ...models.filter(({ refusal }) => refusal).flatMap(({ refusal }) =>
    [element("h2", "It does not convert"), element("pre", refusal)]),
  ...compareStages(stages),
  ...describeErrors(results, find),
  ...models.at(-1).signatures.flatMap(describeSignature),
  ...stages.toReversed().flatMap((stage) => describeCosts(stage, find)));
byId("graphs").append(...sheets.map(({ label }) => element("option", label)));
byId("graphs").onchange = ({ target }) => show(sheets[target.selectedIndex]);
byId("search").oninput = ({ target }) => find(target.value);
byId("search").onkeydown = ({ key }) => key === "Enter" && revealNextMatch();
byId("zoom-in").onclick = () => canvas.zoom(1.5);
byId("zoom-out").onclick = () => canvas.zoom(1 / 1.5);
byId("fit").onclick = () => canvas.fit();
document.onkeydown = ({ key }) => key === "Escape" && (byId("details").hidden = true);
if (sheets.length) show(sheets[0]);
