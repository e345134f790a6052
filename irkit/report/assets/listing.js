// A listing of any length. Only the rows in sight exist, so that it opens at once.

const ROW_HEIGHT = 18;
const SPARE_ROWS = 40;
const SIGNS = { added: "+", removed: "−" };

function listingView(report, rows, tokens, ...tools) {
  const shown = html("div", { class: "rows" });
  const listing = html("div", { class: "listing", tabindex: 0, onscroll: draw }, shown);
  const isChosen = (row) => row.nodes.includes(report.node);

  function draw() {
    const first = Math.max(Math.floor(listing.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const count = Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    shown.style.paddingTop = `${first * ROW_HEIGHT}px`;
    shown.style.height = `${rows.length * ROW_HEIGHT}px`;
    shown.replaceChildren(...rows.slice(first, first + count).map(rowElement));
  }

  function rowElement(row) {
    const classes = ["row", row.change, isChosen(row) && "chosen", row.nodes.length && "traced"];
    const follow = () => {
      if (row.nodes.length) report.follow(row.nodes[0]);
    };
    return html(
      "div",
      { class: classes.filter(Boolean).join(" "), title: row.nodes.join("\n"), ondblclick: follow },
      html("span", { class: "number" }, `${row.number} ${SIGNS[row.change] ?? " "}`),
      highlighted(row.text, tokens),
    );
  }

  // Scrolls to the start of the next run of such rows, and from the last to the first.
  function stepper(test) {
    const starts = rows.flatMap((row, at) => (test(row) && !(at && test(rows[at - 1])) ? [at] : []));
    let next = 0;
    const step = () => {
      listing.scrollTop = (starts[next++ % starts.length] - 4) * ROW_HEIGHT;
      draw();
    };
    return starts.length ? step : null;
  }

  const [toChosen, toChange] = [stepper(isChosen), stepper((row) => row.change)];
  const toolbar = html(
    "div",
    { class: "toolbar" },
    tools,
    toChange && html("button", { onclick: toChange }, "Next change"),
    toChosen && html("button", { onclick: toChosen }, "Next lines of the node"),
    html("span", { class: "faint" }, "Double-click a line to follow its node."),
  );
  draw();
  if (toChosen ?? toChange) queueMicrotask(toChosen ?? toChange);
  return html("div", { class: "column" }, toolbar, listing);
}
