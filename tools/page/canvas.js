// Draws one graph, which can be dragged and zoomed.

class Canvas {
  constructor(onPick) {
    this.svg = byId("canvas");
    this.scene = byId("scene");
    this.onPick = onPick;
    this.view = { x: 0, y: 0, scale: 1 };
    this.svg.onpointermove = ({ buttons, movementX, movementY }) =>
      buttons && this.pan(movementX, movementY);
    this.svg.onwheel = (event) => {
      event.preventDefault();
      if (!event.ctrlKey && !event.metaKey) return this.pan(-event.deltaX, -event.deltaY);
      const { left, top } = this.svg.getBoundingClientRect();
      this.zoom(1.002 ** -event.deltaY, event.clientX - left, event.clientY - top);
    };
  }

  add(parent, tag, attributes, text = "") {
    const made = parent.appendChild(document.createElementNS(this.svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.textContent = text;
    return made;
  }

  /** `first` is the number that the first of `nodes` has in its graph. */
  draw(nodes, first) {
    const edges = nodes.flatMap(({ operands }, to) =>
      operands
        .filter(({ source }) => source !== null && source >= first)
        .map(({ source }) => ({ from: source - first, to, bends: [] })));
    this.places = layOut(nodes.length, edges);
    this.scene.replaceChildren();
    for (const edge of edges) this.drawEdge(edge);
    this.boxes = nodes.map((node, index) => this.drawNode(node, index));
    if (nodes.length) this.centre(0, 60);
  }

  drawEdge({ from, to, bends }) {
    const start = this.places[from], end = this.places[to];
    let last = { x: start.x, y: start.y + NODE_HEIGHT / 2 }, path = `M${last.x},${last.y}`;
    for (const next of [...(bends.length > 1 ? bends : []), { ...end, y: end.y - NODE_HEIGHT / 2 }]) {
      const middle = (last.y + next.y) / 2;
      path += `C${last.x},${middle} ${next.x},${middle} ${next.x},${next.y}`;
      last = next;
    }
    this.add(this.scene, "path", { class: "edge", d: path });
  }

  drawNode(node, index) {
    const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}\u2026` : text);
    const { x, y } = this.places[index], isPort = node.op === "input" || node.op === "output";
    const box = this.add(this.scene, "g", { class: "node", transform: `translate(${x},${y})` });
    box.classList.toggle("port", isPort);
    box.classList.toggle("weighted", node.weight_bytes > 64);
    box.classList.toggle("slow", node.off_xnnpack !== "");
    const [width, height] = [NODE_WIDTH, NODE_HEIGHT];
    this.add(box, "rect", { x: -width / 2, y: -height / 2, width, height, rx: isPort ? 18 : 5 });
    this.add(box, "text", { y: -2 }, shorten(isPort ? node.name : node.op, 20));
    const type = node.results[0] ?? (isPort ? node.operands[0]?.type : "") ?? "";
    this.add(box, "text", { y: 12 }, shorten(type.split(" ")[0], 28));
    box.onclick = () => this.onPick(index);
    return box;
  }

  select(index) {
    this.scene.querySelector(".selected")?.classList.remove("selected");
    this.boxes[index]?.classList.add("selected");
  }

  look(x, y, scale) {
    this.view = { x, y, scale };
    this.scene.setAttribute("transform", `translate(${x},${y}) scale(${scale})`);
  }

  pan(right, down) {
    this.look(this.view.x + right, this.view.y + down, this.view.scale);
  }

  zoom(factor, atX = this.svg.clientWidth / 2, atY = this.svg.clientHeight / 2) {
    const { x, y, scale } = this.view;
    this.look(atX + (x - atX) * factor, atY + (y - atY) * factor, scale * factor);
  }

  centre(index, atY = this.svg.clientHeight / 2) {
    const { x, y } = this.places[index];
    this.look(this.svg.clientWidth * 0.4 - x, atY - y, 1);
  }

  fit() {
    const { x, y, width, height } = this.scene.getBBox(), { clientWidth, clientHeight } = this.svg;
    const scale = Math.min(1, (0.95 * clientWidth) / width, (0.95 * clientHeight) / height);
    this.look(
      clientWidth / 2 - (x + width / 2) * scale, clientHeight / 2 - (y + height / 2) * scale, scale);
  }
}
