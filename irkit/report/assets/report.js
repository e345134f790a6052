// The tabs, the list of passes, and the node that all views follow.

function rowsOf(report, listing) {
  return listing.texts.map((text, at) => ({
    text: report.texts[text],
    nodes: report.nodeLists[listing.nodes[at]],
    number: at + 1,
  }));
}

function isUnchanged(before, after) {
  return before?.texts.length === after.texts.length && before.texts.every((text, at) => text === after.texts[at]);
}

function stageList(report) {
  const longest = Math.max(1e-9, ...report.stages.map((stage) => stage.seconds));
  const hasNode = report.nodeLists.map((nodes) => nodes.includes(report.node));
  const entry = (stage, at) => {
    const lines = stage.nodes.filter((list) => hasNode[list]).length;
    const look = stage.failed ? "failed" : isUnchanged(report.stages[at - 1], stage) ? "faint" : "";
    return html(
      "button",
      { "aria-current": at === report.stage, onclick: () => report.show({ stage: at }) },
      html("span", { class: `name ${look}` }, stage.name + (stage.failed ? " (failed)" : "")),
      lines > 0 && html("span", { class: "count", title: "lines of the node" }, lines),
      at > 0 &&
        html(
          "span",
          { class: "time bar", style: `--share: ${(100 * stage.seconds) / longest}%` },
          `${Math.round(1e3 * stage.seconds)} ms`,
        ),
    );
  };
  const list = html("div", { class: "stages" }, report.stages.map(entry));
  const scrolled = document.querySelector(".stages")?.scrollTop ?? 0;
  queueMicrotask(() => (list.scrollTop = scrolled));
  return list;
}

function passesView(report) {
  const [before, after] = [report.stages[report.stage - 1], report.stages[report.stage]];
  const rows = rowsOf(report, after);
  const box = html("input", { type: "checkbox", id: "diff", onchange: () => report.show({ diff: box.checked }) });
  box.checked = report.diff;
  const shown = report.diff && before ? diffRows(rowsOf(report, before), rows) : rows;
  const label = html("label", {}, box, " Show the changes");
  return [stageList(report), listingView(report, shown, tokenPattern(report.tokens), label)];
}

function viewsOf(report) {
  const views = {
    Graph: report.boxes.length && graphView,
    Passes: report.stages.length && passesView,
    Code: report.code && (() => listingView(report, rowsOf(report, report.code), C_TOKENS)),
    Remarks: remarksOf(report).length && remarksView,
    Memory: report.arenas.length && arenaView,
    Profile: report.profile.length && profileView,
  };
  return new Map(Object.entries(views).filter(([, view]) => view));
}

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function main() {
  const [data, title, tabs, search, names, view] = ["data", "title", "tabs", "node", "nodes", "view"].map((id) =>
    document.getElementById(id),
  );
  const report = await unpacked(data.textContent);
  const [views, nodes] = [viewsOf(report), new Set(report.nodeLists.flat())];

  report.show = (changes) => {
    Object.assign(report, changes);
    const tab = (name) =>
      html("button", { "aria-current": name === report.tab, onclick: () => report.show({ tab: name }) }, name);
    tabs.replaceChildren(...[...views.keys()].map(tab));
    view.replaceChildren(...[views.get(report.tab)?.(report) ?? "No pass has run."].flat());
  };
  report.follow = (node, tab = report.tab) => {
    search.value = node ?? "";
    report.show({ node, tab });
  };
  search.oninput = () => {
    if (!search.value || nodes.has(search.value)) report.follow(search.value || null);
  };

  document.title = title.textContent = report.title;
  for (const node of nodes) names.append(html("option", { value: node }));
  const failed = report.stages.findIndex((stage) => stage.failed);
  const tab = failed < 0 ? [...views.keys()][0] : "Passes";
  report.show({ tab, stage: Math.max(failed, 0), diff: false, node: null });
}

main();
