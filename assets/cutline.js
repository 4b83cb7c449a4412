// The cut-line: an overlay on the dendrogram that follows a drag at frame rate, from values the
// server has precomputed. Only the release reaches the URL, and so the server.
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const byId = (id) => document.getElementById(id);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const SCALES = {
    sqrt: [Math.sqrt, (y) => y * y],
    log: [Math.log1p, Math.expm1],
    linear: [(s) => s, (y) => y],
  };
  const STRIP = 18;
  const KEY_PAUSE_MS = 120;

  let tree = null; // the hierarchy on screen
  let settled = null; // the view that the server last drew
  let shown = null; // { ssr, clusters, nodes, concordance }: what the overlay shows now
  let box = null; // the plot area, in pixels
  let grab = null; // during a drag, the pointer's offset from the line
  let keyTimer = 0;
  let frame = 0;
  let tips = new Map();

  const share = (ssr) => Math.min(SCALES[tree.axis][0](ssr) / SCALES[tree.axis][0](tree.top), 1);
  const yOf = (ssr) => box.bottom - share(ssr) * box.height;
  const xOf = (place) => box.left + place * box.width;
  const leaves = () => tree.splits.length + 1;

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
    frame ||= requestAnimationFrame(paint);
  }

  // The figure's own labels are for its downloads. These name only the splits in use, and are
  // measured against the real screen, so that none covers another.
  function paintLabels(pen, ink, surface) {
    const size = tree.margin.b / 3.7;
    const stem = (node) => xOf((tree.left[node] + tree.right[node]) / 2);
    const inUse = new Set();
    for (let node of shown.nodes) {
      for (; node && !inUse.has((node - 1) >> 1); node = tree.splits[(node - 1) >> 1]) inUse.add((node - 1) >> 1);
    }
    const splits = [...tree.labels.keys()].filter((j) => inUse.has(j));
    const taken = splits.map((j) => {
      const [a, b] = [stem(2 * j + 1), stem(2 * j + 2)];
      const y = yOf(tree.ssr[tree.splits[j]]);
      return [Math.min(a, b), Math.max(a, b), y, y];
    });
    Object.assign(pen, { font: pen.font.replace(/.*px/, `${size}px`), textAlign: "left", lineJoin: "round" });
    Object.assign(pen, { fillStyle: ink, strokeStyle: surface, lineWidth: 4 });
    for (const j of splits) {
      const [x, bar] = [stem(tree.splits[j]), yOf(tree.ssr[tree.splits[j]])];
      const label = `${tree.labels[j]} ›`;
      const width = pen.measureText(label).width;
      const [top, bottom] = [bar - size - 3, bar - 3];
      const isFree = (left) =>
        left > box.left &&
        taken.every(([l, r, t, b]) => left > r + 6 || left + width < l - 6 || top > b || bottom < t);
      const left = [Math.min(x + 5, xOf(1) - width), x - 5 - width].find(isFree);
      if (left === undefined || bar > box.bottom - 5 * size) continue;
      taken.push([left, left + width, top, bottom]);
      pen.strokeText(label, left, (top + bottom) / 2);
      pen.fillText(label, left, (top + bottom) / 2);
    }
  }

  function paintClusters(canvas) {
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const [ink, surface] = ["--ink", "--surface"].map((name) => style.getPropertyValue(name));
    const selected = new Set(settled?.selected);
    const few = shown.nodes.length <= 80;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.font = `600 ${tree.margin.b / 4}px ${style.fontFamily}`;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    const fill = (colour, opacity, ...rectangle) => {
      pen.globalAlpha = opacity;
      pen.fillStyle = colour;
      pen.fillRect(...rectangle);
    };
    for (const node of shown.nodes) {
      // Whole pixels fill fastest, and most of thousands of clusters then have none to fill.
      const left = Math.round(xOf(tree.left[node]));
      const full = Math.round(xOf(tree.right[node])) - left;
      if (!full) continue;
      const width = full > 4 ? full - 1 : full;
      const above = node ? tree.ssr[tree.splits[(node - 1) >> 1]] : Infinity;
      const top = Math.round(yOf(Math.max(tree.ssr[node], Math.min(shown.ssr, above))));
      const own = Math.round(yOf(tree.ssr[node]));
      // Veil the branches inside a cluster, so that the eye rests on those above the cut.
      if (full > 2) fill(surface, 0.5, left, own + 2, full, Math.max(box.bottom - own - 2, 0));
      fill(tree.colour[node], selected.has(node) ? 0.34 : 0.14, left, top, width, box.bottom - top);
      fill(tree.colour[node], 1, left, box.bottom + 3, width, STRIP);
      if (few && pen.measureText(node).width < width) {
        pen.fillStyle = "#fff";
        pen.fillText(node, left + width / 2, box.bottom + 3.5 + STRIP / 2);
      }
    }
    paintLabels(pen, ink, surface);
    for (const node of few ? shown.nodes : shown.nodes.filter((node) => selected.has(node))) {
      pen.beginPath();
      const radius = selected.has(node) ? 6 : 4;
      pen.arc(xOf((tree.left[node] + tree.right[node]) / 2), yOf(tree.ssr[node]), radius, 0, 7);
      pen.fillStyle = tree.colour[node];
      pen.strokeStyle = selected.has(node) ? ink : surface;
      pen.lineWidth = 1.5;
      pen.fill();
      pen.stroke();
    }
  }

  function markTradeoff() {
    const holder = byId("tradeoff-plots");
    const layout = holder.querySelector(".js-plotly-plot")?.layout;
    if (!layout?.xaxis2) return;
    const { l, r, t, b } = layout.margin;
    holder.querySelectorAll(".cut-mark").forEach((mark, pane) => {
      const [from, to] = layout[pane ? "xaxis2" : "xaxis"].domain;
      const across = from + share(shown.ssr) * (to - from);
      mark.style.inset = `${t}px ${r}px ${b}px ${l}px`;
      mark.style.transform = `translateX(${100 * across}%)`;
      mark.hidden = false;
    });
  }

  function paint() {
    frame = 0;
    const line = byId("cut-line");
    if (!line || !shown || !box) return;
    paintClusters(byId("cut-canvas"));
    const count = shown.nodes.length;
    const ssr = shown.ssr.toLocaleString("en", { maximumSignificantDigits: 4 });
    line.style.transform = `translateY(${yOf(shown.ssr)}px)`;
    line.firstChild.textContent = ssr;
    line.setAttribute("aria-valuenow", shown.ssr);
    line.setAttribute("aria-valuetext", `SSR ${ssr}, ${count} cluster${count > 1 ? "s" : ""}`);
    document.querySelector("[data-testid=cluster-count]").textContent = count;
    document.querySelector("[data-testid=concordance]").textContent = shown.concordance?.toFixed(3) ?? "–";
    markTradeoff();
  }

  function measure() {
    const holder = byId("dendrogram");
    if (!holder || !tree) return;
    const { l, r, t, b } = tree.margin;
    const { clientWidth: width, clientHeight: height } = holder;
    box = { left: l, bottom: Math.round(height - b), width: width - l - r, height: height - t - b };
    Object.assign(byId("cut-canvas"), { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(byId("cut-line").style, { left: `${l}px`, right: `${r}px` });
    paint();
  }

  const resizing = new ResizeObserver(measure);
  new MutationObserver(paint).observe(document.documentElement, { attributeFilter: ["data-mantine-color-scheme"] });

  function rest() {
    shown = settled;
    byId("dendrogram").closest(".hierarchy").classList.remove("moving");
    paint();
  }

  // Moving the cut drops what was opened or closed by hand: the preview shows the plain cut.
  function commit(changes) {
    keyTimer = 0;
    const all = { clusters: null, cut: null, open: null, close: null, ...changes };
    if (!cutline.go(all, cutline.drawCurves) && settled && isCurrent(settled)) rest();
  }

  function isCurrent(view) {
    const now = new URLSearchParams(location.search);
    return ["clusters", "cut", "open", "close"].every((name) => (view.parameters[name] ?? null) === now.get(name));
  }

  function step(by) {
    if (!shown) return;
    const clusters = clamp(shown.clusters + by, 1, leaves());
    preview(tree.rests[clusters - 1], clusters);
    clearTimeout(keyTimer);
    keyTimer = setTimeout(() => byId("cut-line") && commit({ clusters }), KEY_PAUSE_MS);
  }

  function select(node) {
    if (!settled) return;
    const others = settled.selected.filter((other) => other !== node);
    cutline.go({ select: [node, ...others].slice(0, tree.mostSelected).join(",") });
  }

  function clusterUnder(event) {
    const place = (event.offsetX - box.left) / box.width;
    if (event.offsetY > box.bottom + STRIP + 3) return undefined;
    return shown.nodes.find((node) => tree.left[node] <= place && place < tree.right[node]);
  }

  function showTip(event) {
    const tip = byId("cut-tip");
    const text = event.target.id === "cut-canvas" && tips.get(clusterUnder(event));
    tip.hidden = !text;
    if (!text) return;
    tip.textContent = text;
    tip.style.left = `${clamp(event.offsetX - 130, 0, box.left + box.width - 260)}px`;
    tip.style.bottom = `${byId("dendrogram").clientHeight - event.offsetY + 14}px`;
  }

  const pointerY = (event) => event.clientY - byId("dendrogram").getBoundingClientRect().top;

  document.addEventListener("pointerdown", (event) => {
    const line = event.target.closest?.("#cut-line");
    if (!line || !shown || event.button) return;
    line.setPointerCapture(event.pointerId);
    grab = { offset: pointerY(event) - yOf(shown.ssr), moved: false };
  });

  document.addEventListener("pointermove", (event) => {
    if (!shown || !box || !byId("cut-line")) return;
    if (!grab) return showTip(event);
    const [forward, back] = SCALES[tree.axis];
    const up = clamp((box.bottom - pointerY(event) + grab.offset) / box.height, 0, 1);
    const ssr = Math.min(Number(back(up * forward(tree.top)).toPrecision(3)), tree.top);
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

  document.addEventListener("click", (event) => {
    const node = event.target.id === "cut-canvas" && shown ? clusterUnder(event) : undefined;
    if (node !== undefined) select(node);
  });

  const SLIDER_KEYS = {
    ArrowUp: -1, ArrowRight: -1, ArrowDown: 1, ArrowLeft: 1,
    PageUp: -10, PageDown: 10, Home: Infinity, End: -Infinity,
  };
  document.addEventListener("keydown", (event) => {
    if (event.target.id !== "cut-line" || !SLIDER_KEYS[event.key] || event.defaultPrevented) return;
    event.preventDefault();
    step(SLIDER_KEYS[event.key]);
  });

  const fieldValues = () => ({
    ssr: Number(settled.ssr.toPrecision(8)),
    count: settled.nodes.length,
    horizon: Number((settled.horizon / tree.timeDivisor).toPrecision(4)),
  });

  // Enter and leaving the field both report, so only a number that differs is acted on.
  const typed = (name, act) => (submits, blurs, value) => {
    const number = Number.parseFloat(value);
    if ((submits || blurs) && settled && Number.isFinite(number) && number !== fieldValues()[name]) act(number);
  };

  const clicked = (id, act) => (click) => {
    const point = click?.points[0];
    if (point) act(point.customdata, byId(id).querySelector(".js-plotly-plot").data[point.curveNumber]?.meta);
  };

  Object.assign(cutline, { step, select });
  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.hierarchy = {
    show(treeData, view) {
      const holder = byId("dendrogram");
      if (!holder) return;
      const isNew = treeData !== tree;
      if (isNew) {
        [tree, settled, shown, grab] = [treeData, null, null, null];
        resizing.disconnect();
        resizing.observe(holder);
      }
      cutline.drawCurves(isNew);
      if (view?.key !== tree.key) return;
      settled = view;
      if (!grab?.moved && !keyTimer) rest();
    },
    finish(marks, rows) {
      if (!settled) return;
      for (const [name, value] of Object.entries(fieldValues())) {
        window.dash_clientside.set_props(`${name}-field`, { value });
      }
      cutline.downloadMarks.dendrogram = marks;
      const tip = (row) =>
        `Cluster ${row.id} ${row.name}\n${[row.has, row.lacks].filter(Boolean).join("; ") || row.path}\n${row.text.patients} patients, predicted risk ${row.text.predicted}`;
      tips = new Map((rows || []).map((row) => [row.id, tip(row)]));
      paint();
    },
    curveClicked: clicked("curves", (tagged, meta) => Number.isInteger(tagged ?? meta?.[1]) && select(tagged ?? meta[1])),
    tradeoffClicked: clicked("tradeoff", (clusters, criterion) =>
      commit(criterion === tree.criterion ? { clusters } : { clusters, criterion, select: null }),
    ),
    ssrTyped: typed("ssr", (cut) => commit({ cut })),
    countTyped: typed("count", (count) => commit({ clusters: clamp(count, 1, leaves()) })),
    // An impossible horizon goes to the server for its explanation, and stays out of the URL.
    horizonTyped: typed("horizon", (shownTime) => {
      const horizon = shownTime * tree.timeDivisor;
      if (tree.horizons[0] <= horizon && horizon <= tree.horizons[1]) cutline.go({ horizon });
      else window.dash_clientside.set_props("refused-horizon", { data: [horizon, Date.now()] });
    }),
  };
})();
