// The graph from top to bottom, with each kernel as a box around the nodes that it fuses.

const BOX = { width: 340, line: 16, padding: 8, gap: 28, characters: 42 };

// Each box goes just below its lowest source, and an input just above its first user. Within a
// layer, boxes stand in the order of their sources.
function layOut(boxes, arrows) {
  const placed = boxes.map((box) => ({ ...box, layer: 0, sources: [], users: [] }));
  for (const [from, to] of arrows) {
    placed[to].sources.push(placed[from]);
    placed[from].users.push(placed[to]);
  }
  for (const box of placed) box.layer = Math.max(-1, ...box.sources.map((s) => s.layer)) + 1;
  for (const box of placed.filter((box) => !box.sources.length && box.users.length)) {
    box.layer = Math.min(...box.users.map((user) => user.layer)) - 1;
  }
  const layers = [];
  for (const box of placed) (layers[box.layer] ??= []).push(box);
  let y = 0;
  for (const layer of layers.filter(Boolean)) {
    const pull = (box) => Math.min(1e9, ...box.sources.map((source) => source.x));
    layer.sort((a, b) => pull(a) - pull(b));
    layer.forEach((box, at) => {
      const height = (1 + box.nodes.length) * BOX.line + BOX.padding;
      Object.assign(box, { x: 2 * BOX.gap + at * (BOX.width + BOX.gap), y, height });
    });
    y += Math.max(...layer.map((box) => box.height)) + BOX.gap;
  }
  return placed;
}

// An arrow that passes layers swings out to the left of the boxes in them.
function arrowElement(from, to, type) {
  const isLong = to.layer - from.layer > 1;
  const [x1, y1] = isLong ? [from.x, from.y + from.height / 2] : [from.x + BOX.width / 2, from.y + from.height];
  const [x2, y2] = isLong ? [to.x, to.y + to.height / 2] : [to.x + BOX.width / 2, to.y];
  const [dx, dy] = isLong ? [2 * BOX.gap, 0] : [0, BOX.gap / 2];
  const d = `M${x1},${y1} C${x1 - dx},${y1 + dy} ${x2 - dx},${y2 - dy} ${x2},${y2}`;
  return svg("path", { d }, svg("title", {}, type));
}

function boxElement(report, box) {
  const text = (name, line, attributes) =>
    svg(
      "text",
      { x: BOX.padding, y: (line + 1) * BOX.line, ...attributes },
      shortened(name, BOX.characters),
      svg("title", {}, name),
    );
  const isEnd = box.kind === "input" || box.kind === "output";
  return svg(
    "g",
    {
      class: box.nodes.includes(report.node) ? `${box.kind} chosen` : box.kind,
      transform: `translate(${box.x},${box.y})`,
    },
    svg("rect", { width: BOX.width, height: box.height, rx: isEnd ? 12 : 4 }),
    text(box.title, 0, { class: "heading" }),
    box.nodes.map((node, at) => text(node, at + 1, { class: "link", onclick: () => report.follow(node, "Passes") })),
  );
}

function graphView(report) {
  const boxes = layOut(report.boxes, report.arrows);
  const extent = (end) => boxes.reduce((most, box) => Math.max(most, end(box)), 0) + 2;
  const picture = svg(
    "svg",
    { width: extent((box) => box.x + BOX.width), height: extent((box) => box.y + box.height) },
    report.arrows.map(([from, to, type]) => arrowElement(boxes[from], boxes[to], type)),
    boxes.map((box) => boxElement(report, box)),
  );
  queueMicrotask(() => picture.querySelector(".chosen")?.scrollIntoView({ block: "center" }));
  return html("div", { class: "scroll" }, picture);
}
