// Places a graph's nodes with dagre. Its time grows faster than a graph does, so it gets a slab at
// a time, and the slabs are stacked.

const NODE_WIDTH = 168, NODE_HEIGHT = 36, RANK_GAP = 22, SMALLEST_SLAB = 50;

/** Where each slab ends: at the place within reach that the fewest edges cross. */
function findCuts(count, edges) {
  const crossing = new Array(count + 1).fill(0);
  for (const { from, to } of edges) {
    crossing[from + 1] += 1;
    crossing[to + 1] -= 1;
  }
  for (let at = 1; at <= count; at++) crossing[at] += crossing[at - 1];
  const cuts = [];
  for (let start = 0; start < count; start = cuts.at(-1)) {
    let best = Math.min(start + 2 * SMALLEST_SLAB, count);
    for (let at = best; at >= start + SMALLEST_SLAB; at--)
      if (crossing[at] < crossing[best]) best = at;
    cuts.push(best);
  }
  return cuts;
}

/** Returns the middle of each node, and gives each edge the points that it bends through. */
function layOut(count, edges) {
  const places = [];
  let start = 0, top = 0;
  for (const end of findCuts(count, edges)) {
    const slab = new dagre.graphlib.Graph().setGraph({ nodesep: 16, ranksep: RANK_GAP });
    for (let node = start; node < end; node++)
      slab.setNode(`${node}`, { width: NODE_WIDTH, height: NODE_HEIGHT });
    const arriving = edges.filter(({ to }) => to >= start && to < end);
    const inside = arriving.filter(({ from }) => from >= start);
    for (const { from, to } of inside) slab.setEdge(`${from}`, `${to}`, {});
    dagre.layout(slab);

    const link = arriving.find(({ from }) => from < start);
    const left = link ? places[link.from].x - slab.node(`${link.to}`).x : 0;
    const move = ({ x, y }) => ({ x: x + left, y: y + top });
    for (let node = start; node < end; node++) places.push(move(slab.node(`${node}`)));
    for (const edge of inside)
      edge.bends = slab.edge(`${edge.from}`, `${edge.to}`).points.slice(1, -1).map(move);
    top += slab.graph().height + RANK_GAP;
    start = end;
  }
  return places;
}
