// A cluster or class under the pointer lights up in the dendrogram, the curves and the tables, and
// a click selects it. A group's key is a cluster's id, or such as "class-3".
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const byId = (id) => document.getElementById(id);
  const NEAR = 8; // pixels from a curve
  let lit = null;
  let tips = new Map();

  const nodesOf = (key) => cutline.view.nodes.filter((node) => `${node}` === key || cutline.view.classOf[node] === key);

  function pointerIn(name, event) {
    const { figure, size } = cutline.drawn[name] ?? {};
    if (!figure || !event.target.closest(`#${name} .dash-graph`)) return null;
    const { left, top } = byId(name).getBoundingClientRect();
    return { figure, across: event.clientX - left, down: event.clientY - top, ...cutline.painter.geometry(figure.layout, size) };
  }

  function clusterUnder({ across, down, x, paperY }) {
    const { left, right } = cutline.tree;
    return down > paperY(0) ? undefined : cutline.view.nodes.find((node) => x(left[node]) <= across && across < x(right[node]));
  }

  // The nearest curve, where a thin one counts as further off.
  function curveUnder({ figure, across, down, x, y }) {
    let [nearest, least] = [undefined, NEAR];
    for (const trace of figure.data.filter((each) => each.line.width && each.meta[1] !== null)) {
      const step = trace.x.findLastIndex((time) => x(time) <= across);
      const distance = Math.abs(y(trace.y[step]) - down) + (trace.line.width < 1 ? NEAR / 2 : 0);
      if (step >= 0 && step < trace.x.length - 1 && distance < least) [nearest, least] = [trace.meta[1], distance];
    }
    return nearest;
  }

  function groupUnder(event) {
    if (!cutline.view || !event.target.closest?.(".hierarchy:not(.moving)")) return null;
    const [inTree, inCurves] = ["dendrogram", "curves"].map((name) => pointerIn(name, event));
    const label = inCurves && event.target.closest(".annotation");
    const row = event.target.closest("#classes tbody tr, #cluster-table .ag-row");
    const key = inTree
      ? clusterUnder(inTree)
      : label
        ? inCurves.figure.layout.annotations[label.dataset.index].name
        : inCurves
          ? curveUnder(inCurves)
          : row?.querySelector("[data-group]")?.dataset.group ?? row?.getAttribute("row-id");
    return key === undefined || key === null ? null : `${key}`;
  }

  // Veils a figure's plot, for `bringForward` to paint on.
  function veil(name, bringForward) {
    const { figure, size } = cutline.drawn[name] ?? {};
    if (!figure || byId(name).matches(".previewing")) return;
    const on = cutline.painter.sheet(byId(name).querySelector("canvas"), figure.layout, size);
    if (lit === null) return;
    Object.assign(on.pen, { fillStyle: cutline.painter.themed("--surface"), globalAlpha: 0.6 });
    bringForward(on, figure);
    on.pen.globalAlpha = 1;
  }

  function light(key) {
    if (key === lit) return;
    lit = key;
    const nodes = key === null ? [] : nodesOf(key);
    const keys = new Set([key, ...nodes.map(String)]);
    veil("dendrogram", ({ pen, x, y, paperY, area }) => {
      const band = (left, right) => [x(left), y(0) - 1, x(right) - x(left), paperY(0) - y(0) + 1];
      pen.fillRect(...band(0, 1));
      for (const node of nodes) {
        const [left, top, width, height] = band(cutline.tree.left[node], cutline.tree.right[node]);
        pen.clearRect(left, top, width, height);
        Object.assign(pen, { fillStyle: cutline.view.colours[node], globalAlpha: 0.2 });
        pen.fillRect(left, area[1], Math.max(width, 1), area[3]);
      }
    });
    veil("curves", (on, figure) => {
      const own = figure.data.filter((trace) => keys.has(`${trace.meta[1]}`));
      if (own.length) on.pen.fillRect(...on.area);
      const widened = ({ line, meta }) => ({ ...line, width: line.width && Math.max(line.width, `${meta[1]}` === key ? 2.4 : 1.3) });
      cutline.painter.paintTraces(on, own.map((trace) => ({ ...trace, line: widened(trace), opacity: trace.name ? 1 : trace.opacity })));
    });
    keys.add(cutline.view.classOf[key]);
    for (const name of document.querySelectorAll("[data-group]")) {
      name.closest("tr, .ag-row").classList.toggle("lit", keys.has(name.dataset.group));
    }
    document.querySelector(".stage").classList.toggle("pointing", key !== null);
  }

  function showTip(event, key) {
    const [tip, at] = [byId("cut-tip"), pointerIn("dendrogram", event)];
    tip.hidden = !(at && tips.get(key));
    if (tip.hidden) return;
    tip.textContent = tips.get(key);
    tip.style.left = `${Math.max(Math.min(at.across - 130, at.paperX(1) - 260), 0)}px`;
    tip.style.bottom = `${byId("dendrogram").clientHeight - at.down + 14}px`;
  }

  // A second click lets go.
  function select(event) {
    const key = event.target.closest?.("summary") ? null : groupUnder(event);
    if (key === null) return;
    const { selected, parameters } = cutline.view;
    const number = key.split("class-")[1];
    const others = selected.filter((node) => `${node}` !== key);
    const nodes = `${selected[0]}` === key ? others : [key, ...others];
    light(null);
    if (number) cutline.go({ class: parameters.class === number ? null : number, select: null });
    else cutline.go({ class: null, select: nodes.slice(0, cutline.tree.mostSelected).join(",") || null });
  }

  document.addEventListener("pointermove", (event) => {
    if (!cutline.view || !byId("cut-tip") || event.buttons) return;
    const key = groupUnder(event);
    light(key);
    showTip(event, key);
  });
  document.addEventListener("click", select);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    if (event.target.closest?.(".ag-row")) select(event);
    if (event.target.matches?.("#classes input")) cutline.actions.name(event.target);
  });

  cutline.actions = {
    ...cutline.actions,
    name(inside) {
      const menu = inside.closest("details");
      menu.open = false;
      cutline.go(Object.fromEntries([...menu.querySelectorAll("input")].map(({ name, value }) => [name, value.trim() || null])));
    },
  };

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.hierarchy = {
    ...window.dash_clientside.hierarchy,
    describe(rows) {
      const tip = (row) =>
        [
          `Cluster ${row.id}${row.name && ` ${row.name}`}${row.class && `, class ${row.class}`}`,
          [row.has, row.lacks].filter(Boolean).join("; ") || row.path,
          `${row.text.patients} patients, predicted risk ${row.text.predicted}`,
        ].join("\n");
      tips = new Map((rows || []).map((row) => [`${row.id}`, tip(row)]));
    },
  };
})();
