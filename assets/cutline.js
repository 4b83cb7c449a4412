// The cut-line: an overlay on the dendrogram that follows a drag at frame rate, from values the
// server has precomputed. Only the release reaches the URL, and so the server.
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const byId = (id) => document.getElementById(id);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  // From a share of the top height to a share of the axis, and back: see Ruler in dendrogram.py.
  const SCALES = {
    sqrt: [Math.sqrt, (y) => y * y],
    log: [(s) => Math.log1p(500 * s) / Math.log1p(500), (y) => Math.expm1(y * Math.log1p(500)) / 500],
    linear: [(s) => s, (y) => y],
  };
  const NEUTRAL = "#7d8697";
  const KEY_PAUSE_MS = 120;

  let tree = null; // the hierarchy on screen
  let settled = null; // the view that the server last drew
  let shown = null; // { ssr, clusters, nodes, concordance }: what the overlay shows now
  let grab = null; // during a drag, the pointer's offset from the line
  let keyTimer = 0;
  let stepped = 0; // the clusters that keys have asked for, until the timer ends
  let frame = 0;

  const share = (ssr) => Math.min(SCALES[tree.axis][0](ssr / tree.top), 1);
  const parent = (node) => tree.splits[(node - 1) >> 1];
  const leaves = () => tree.splits.length + 1;
  const isMoving = () => Boolean(grab?.moved || keyTimer);

  function plotted() {
    const { figure, size } = cutline.drawn.dendrogram ?? {};
    const plot = figure && cutline.painter.geometry(figure.layout, size);
    return plot && { ...plot, y: (part) => plot.y(part * figure.layout.yaxis.range[1]) };
  }

  function clustersAt(ssr) {
    let low = 0;
    let high = tree.splits.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tree.ssr[tree.splits[middle]] > ssr) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  }

  // Split j makes nodes 2j + 1 and 2j + 2, so k clusters are the first 2k - 1 nodes less the split.
  function preview(ssr, clusters) {
    const isSplit = new Uint8Array(2 * clusters - 1);
    for (let j = 0; j < clusters - 1; j++) isSplit[tree.splits[j]] = 1;
    const nodes = [];
    isSplit.forEach((split, node) => split || nodes.push(node));
    shown = { ssr, clusters, nodes, concordance: tree.concordance[clusters - 1] };
    byId("dendrogram").closest(".hierarchy").classList.add("moving");
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      if (!byId("cut-line") || !shown) return;
      if (shown !== settled) {
        paintClusters();
        cutline.previewCurves(shown.clusters);
      }
      placeLine();
    });
  }

  // A sketch of the dendrogram's own marks, with the labels and colours that the server gave.
  function paintClusters() {
    const { figure, size } = cutline.drawn.dendrogram ?? {};
    if (!figure) return;
    byId("dendrogram").classList.add("previewing");
    const { sheet, write } = cutline.painter;
    const on = sheet(byId("dendrogram").querySelector("canvas"), figure.layout, size);
    const [{ pen, x }, { y }] = [on, plotted()];
    const { colours, tags = {} } = cutline.frameAt(shown.clusters) ?? settled ?? { colours: {} };
    const font = { size: figure.layout.annotations[0].font.size, color: "--ink" };
    const [bottom, strip] = [Math.round(on.paperY(0)), Math.round((17 / 11) * font.size)];
    const level = (ssr) => Math.round(y(share(ssr)));
    const stem = (node) => x((tree.left[node] + tree.right[node]) / 2);
    const few = shown.nodes.length <= 80;
    for (const node of shown.nodes) {
      // Whole pixels fill fastest, and most of thousands of clusters then have none to fill.
      const left = Math.round(x(tree.left[node]));
      const full = Math.round(x(tree.right[node])) - left;
      if (!full) continue;
      let known = node;
      while (known && !colours[known]) known = parent(known);
      const top = level(Math.max(tree.ssr[node], Math.min(shown.ssr, node ? tree.ssr[parent(node)] : Infinity)));
      Object.assign(pen, { fillStyle: colours[known] ?? NEUTRAL, globalAlpha: 0.17 });
      pen.fillRect(left, top, full - (full > 4), bottom - strip - top);
      pen.globalAlpha = 1;
      pen.fillRect(left, bottom - strip, full - (full > 4), strip);
      if (few && full > 2 * font.size && tags[node]) {
        write(on, tags[node], left + full / 2, bottom - strip / 2, { font: { ...font, color: "#fff" }, xanchor: "center" });
      }
    }
    pen.fillStyle = NEUTRAL;
    pen.fillRect(x(0.5) - 0.75, y(1), 1.5, level(tree.ssr[0]) - y(1));
    for (let node = 1; node < Math.min(2 * shown.clusters - 1, 161); node++) {
      const [from, to, bar] = [stem(parent(node)), stem(node), level(tree.ssr[parent(node)])];
      pen.fillRect(from, bar - 0.75, to - from, 1.5);
      pen.fillRect(to - 0.75, bar, 1.5, level(tree.ssr[node]) - bar);
    }
    const inUse = new Set(tree.splits.slice(0, Math.min(shown.clusters - 1, 80)));
    for (const [node, lines, across, up] of figure.labels) {
      const text = lines.map((line) => line.replaceAll("&", "&amp;").replaceAll("<", "&lt;")).join("<br>");
      if (inUse.has(node)) write(on, text, x(across), on.y(up), { font });
    }
  }

  function markTradeoff() {
    const holder = byId("tradeoff-plots");
    const layout = holder.querySelector(".js-plotly-plot")?._fullLayout;
    if (!layout?.xaxis2) return;
    const places = [share(shown.ssr), Math.log10(shown.nodes.length) / layout.xaxis2.range[1]];
    holder.querySelectorAll(".cut-mark").forEach((mark, pane) => {
      const { _offset, _length } = layout[pane ? "xaxis2" : "xaxis"];
      Object.assign(mark.style, { top: `${layout.yaxis._offset}px`, height: `${layout.yaxis._length}px` });
      mark.style.transform = `translateX(${_offset + places[pane] * _length}px)`;
      mark.hidden = false;
    });
  }

  function placeLine() {
    const [line, plot] = [byId("cut-line"), plotted()];
    if (!line || !shown) return;
    const count = shown.nodes.length;
    document.querySelector("[data-testid=cluster-count]").textContent = count;
    document.querySelector("[data-testid=concordance]").textContent = shown.concordance?.toFixed(3) ?? "–";
    if (!plot) return;
    const ssr = shown.ssr.toLocaleString("en", { maximumSignificantDigits: shown.ssr < 1000 ? 3 : 5 });
    Object.assign(line.style, { left: `${plot.area[0]}px`, width: `${plot.area[2]}px`, visibility: "visible" });
    line.style.transform = `translateY(${plot.y(share(shown.ssr))}px)`;
    line.firstChild.textContent = ssr;
    line.setAttribute("aria-valuenow", shown.ssr);
    line.setAttribute("aria-valuetext", `${tree.heightName} ${ssr}, ${count} cluster${count > 1 ? "s" : ""}`);
    markTradeoff();
  }

  cutline.onDrawn = () => {
    if (isMoving() && shown) return preview(shown.ssr, shown.clusters);
    cutline.endPreviews();
    placeLine();
  };

  function rest() {
    shown = settled;
    byId("dendrogram").closest(".hierarchy").classList.remove("moving");
    cutline.onDrawn();
  }

  // Moving the cut drops what was done by hand: the preview shows the plain cut.
  function commit(changes) {
    keyTimer = 0;
    const all = { clusters: null, ...tree.unedited, ...changes };
    if (!cutline.go(all, cutline.drawFigures) && settled && isCurrent(settled)) rest();
  }

  function isCurrent(view) {
    const now = new URLSearchParams(cutline.search());
    return ["clusters", ...Object.keys(tree.unedited)].every((name) => (view.parameters[name] ?? null) === now.get(name));
  }

  // From the last step or else the URL, since what is on screen may be an earlier answer, or none yet.
  function step(by) {
    const from = (keyTimer && stepped) || Number(new URLSearchParams(cutline.search()).get("clusters")) || shown?.clusters;
    if (!tree || !from) return;
    const clusters = (stepped = clamp(Math.min(from, leaves()) + by, 1, leaves()));
    preview(tree.rests[clusters - 1], clusters);
    clearTimeout(keyTimer);
    keyTimer = setTimeout(() => (byId("cut-line") ? commit({ clusters }) : (keyTimer = 0)), KEY_PAUSE_MS);
  }

  document.addEventListener("pointerdown", (event) => {
    const line = event.target.closest?.("#cut-line");
    if (!line || !shown || !plotted() || event.button) return;
    line.setPointerCapture(event.pointerId);
    grab = { offset: event.pageY - plotted().y(share(shown.ssr)), moved: false };
  });

  document.addEventListener("pointermove", (event) => {
    const plot = grab && byId("cut-line") && plotted();
    if (!plot) return;
    const up = clamp((plot.y(0) - event.pageY + grab.offset) / (plot.y(0) - plot.y(1)), 0, 1);
    const ssr = Math.min(Number((tree.top * SCALES[tree.axis][1](up)).toPrecision(3)), tree.top);
    grab.moved = true;
    preview(ssr, clustersAt(ssr));
  });

  for (const ending of ["pointerup", "pointercancel"]) {
    document.addEventListener(ending, () => {
      const moved = grab?.moved;
      grab = null;
      if (moved) commit({ cut: shown.ssr });
    });
  }

  const SLIDER_KEYS = {
    ArrowUp: -1, ArrowRight: -1, ArrowDown: 1, ArrowLeft: 1,
    PageUp: -10, PageDown: 10, Home: Infinity, End: -Infinity,
  };
  document.addEventListener("keydown", (event) => {
    if (event.target.id !== "cut-line" || !SLIDER_KEYS[event.key] || event.defaultPrevented) return;
    event.preventDefault();
    step(SLIDER_KEYS[event.key]);
  });

  function span(changes, origin, horizon) {
    const [first, last] = tree.horizons;
    const starts = origin == null || (tree.firstEntry <= origin && origin < horizon);
    if (starts && first <= horizon && horizon <= last) cutline.go(changes);
    else window.dash_clientside.set_props("refused-horizon", { data: Date.now() });
  }

  // What each field shows, and what a number typed into it does.
  const FIELDS = {
    "ssr-field": [() => Number(settled.ssr.toPrecision(8)), (cut) => commit({ cut })],
    "count-field": [() => settled.nodes.length, (count) => commit({ clusters: clamp(count, 1, leaves()) })],
    "horizon-field": [
      () => Number((settled.horizon / tree.timeDivisor).toPrecision(4)),
      (time) => {
        const horizon = time * tree.timeDivisor;
        span({ horizon }, settled.origin, horizon);
      },
    ],
    "origin-field": [
      () => Number((settled.origin / tree.timeDivisor).toPrecision(4)),
      (time) => span({ from: time * tree.timeDivisor }, time * tree.timeDivisor, settled.horizon),
    ],
  };
  const typedIn = new Set();
  let asText = false;

  // By turns as a number and as text: Dash passes over a value that it believes the field to have.
  function restore() {
    asText = !asText;
    for (const id of Object.keys(FIELDS).filter((each) => byId(each) && settled && !typedIn.has(each))) {
      const value = FIELDS[id][0]();
      window.dash_clientside.set_props(id, { value: asText ? `${value}` : value });
    }
  }

  // At once and not through Dash, so that a click which takes the focus away comes after it.
  function takeTyped({ target }) {
    if (!settled || !typedIn.delete(target.id)) return;
    const [[current, act], number, before] = [FIELDS[target.id], Number.parseFloat(target.value), cutline.search()];
    if (Number.isFinite(number) && number !== current()) act(number);
    if (cutline.search() === before) setTimeout(restore, KEY_PAUSE_MS);
  }
  document.addEventListener("input", ({ target }) => target.id in FIELDS && typedIn.add(target.id));
  document.addEventListener("focusout", takeTyped);
  document.addEventListener("keydown", (event) => event.key === "Enter" && takeTyped(event));

  cutline.step = step;
  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.hierarchy = {
    ...window.dash_clientside.hierarchy,
    show(treeData, view) {
      if (!byId("dendrogram")) return;
      const isNew = treeData !== tree;
      if (isNew) [tree, cutline.tree, settled, cutline.view, shown, grab] = [treeData, treeData, null, null, null, null];
      cutline.drawFigures(isNew);
      if (view?.key !== tree.key) return;
      settled = cutline.view = view;
      // The answer to an earlier step must not take the line back.
      if (shown && !isCurrent(view)) return;
      if (!isMoving()) rest();
      restore();
    },
    tradeoffClicked(click) {
      const point = click?.points[0];
      if (!point) return;
      const [criterion] = byId("tradeoff").querySelector(".js-plotly-plot").data[point.curveNumber].meta;
      if (criterion === tree.criterion) commit({ clusters: point.customdata });
      else cutline.go({ ...tree.unedited, clusters: point.customdata, criterion });
    },
  };
})();
