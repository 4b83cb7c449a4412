// The curves and the dendrogram follow the URL by requests of their own, so that a release paints
// them first. The curves of other cuts are fetched ahead, so that a drag needs no request.
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const NAMES = ["curves", "dendrogram"];
  const PATIENCE_MS = 500;
  const QUIET_MS = 250;
  const holder = (name) => location.pathname.endsWith("/hierarchy") && document.querySelector(`.drawing#${name}`);
  const plot = (name) => holder(name).querySelector(".js-plotly-plot");
  const asked = {}; // by name, the last request
  const drawn = (cutline.drawn = {}); // by name, { address, size, figure } of what is on screen
  let ahead = null; // { address, asking, frames }
  let previewed = null; // the frame on the canvas
  let aheadTimer = 0;
  let resizeTimer = 0;

  const failed = (name) => ({
    data: [],
    layout: {
      xaxis: { visible: false },
      yaxis: { visible: false },
      annotations: [{ text: `The ${name} could not be drawn.`, xref: "paper", yref: "paper", showarrow: false }],
    },
  });

  function sizeOf(name) {
    const { clientWidth, clientHeight } = holder(name).querySelector(".dash-graph") ?? holder(name);
    return [clientWidth, clientHeight];
  }

  const addressOf = (name, route = name, search = cutline.search()) => `hierarchy-${route}.json${search}&size=${sizeOf(name).join("x")}`;
  const fetchText = (address, options) => fetch(address, options).then((response) => (response.ok ? response.text() : null)).catch(() => null);

  const markBusy = (name) => (holder(name).ariaBusy = `${sizeOf(name)}` !== `${drawn[name]?.size}` && sizeOf(name)[0] > 0);

  // Resolves once it is on screen. After a failure, that of the last view must not stay.
  async function draw(name, afresh, after) {
    const request = (asked[name] = { address: addressOf(name), size: sizeOf(name) });
    holder(name).ariaBusy = true;
    const [text] = await Promise.all([fetchText(request.address), after]);
    if (request !== asked[name] || !holder(name)) return;
    // Plotly writes into what it is given, so it gets a copy of its own.
    const { data, layout } = text ? JSON.parse(text) : failed(name);
    drawn[name] = { ...request, figure: JSON.parse(text) };
    if (!text) asked[name] = null;
    // Straight to Plotly is quicker, but a plot that Dash has yet to draw would overwrite it.
    if (plot(name)?.layout && !afresh) window.Plotly.react(plot(name), data, { ...layout, autosize: true });
    else window.dash_clientside.set_props(`${name}-plot`, { figure: { data, layout } });
    cutline.onDrawn();
    // The first frame draws it, and the second starts once that one is out.
    await new Promise(requestAnimationFrame);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    if (request === (asked[name] ?? request) && holder(name)) markBusy(name);
  }

  // The same for all the cuts of a view.
  function framesAddress() {
    const parameters = new URLSearchParams(cutline.search());
    for (const name of ["clusters", "columns", ...Object.keys(cutline.tree.unedited)]) parameters.delete(name);
    return addressOf("curves", "frames", `?${parameters}`);
  }

  async function fetchAhead() {
    if (!holder("curves") || ahead) return;
    const address = framesAddress();
    const request = (ahead = { address, asking: new AbortController() });
    // With a signal of its own it does not make the page look busy: nobody waits for it.
    const found = JSON.parse(await fetchText(address, { signal: request.asking.signal }));
    if (request !== ahead || !holder("curves")) return;
    if (!found) return void (ahead = null);
    ahead.frames = found.frames.map((frame) => ({ ...frame, data: frame.data.map((index) => found.traces[index]) }));
    holder("curves").setAttribute("data-live", "");
    cutline.onDrawn();
  }

  const resizing = new ResizeObserver(() => {
    NAMES.filter(holder).forEach(markBusy);
    clearTimeout(resizeTimer);
    resizeTimer = setTimeout(cutline.drawFigures, 100);
  });

  // `afresh` is for a page that was just laid out. A slow answer does not hold up the caller.
  cutline.drawFigures = async (afresh = false) => {
    // The page was left, and its study may be deleted next.
    if (!holder("curves") || !cutline.tree) return ahead?.asking.abort();
    if (afresh) {
      [ahead, previewed, drawn.curves, drawn.dendrogram] = [null, null, null, null];
      resizing.disconnect();
      for (const name of NAMES) resizing.observe(holder(name));
    }
    const stale = NAMES.filter((name) => sizeOf(name)[0] && (afresh || addressOf(name) !== asked[name]?.address));
    if (!stale.length) return;
    const done = stale.reduce((before, name) => draw(name, afresh, before), null);
    if (ahead?.address !== framesAddress()) {
      ahead = null;
      holder("curves").removeAttribute("data-live");
    }
    done.then(() => {
      clearTimeout(aheadTimer);
      aheadTimer = setTimeout(fetchAhead, QUIET_MS);
    });
    await Promise.race([done, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  };

  // The frame of this number of clusters or, of a deep cut, of the nearest one above it.
  cutline.frameAt = (clusters) => ahead?.frames?.findLast((frame) => frame.clusters <= clusters);

  // Until the frames have come, the curves of the last view are dimmed.
  cutline.previewCurves = (clusters) => {
    const frame = cutline.frameAt(clusters);
    holder("curves").classList.toggle("previewing", Boolean(frame));
    holder("curves").classList.toggle("waiting-curves", !frame);
    if (!frame || frame === previewed || !drawn.curves) return;
    previewed = frame;
    const { sheet, paintFigure } = cutline.painter;
    paintFigure(sheet(holder("curves").querySelector("canvas"), frame.layout, drawn.curves.size), frame);
  };

  // A preview stays until the figure under it is that of the URL.
  cutline.endPreviews = () => {
    for (const name of NAMES.filter((each) => holder(each) && drawn[each]?.address.startsWith(`hierarchy-${each}.json${cutline.search()}&size=`))) {
      holder(name).classList.remove("previewing", "waiting-curves");
      const canvas = holder(name).querySelector("canvas");
      canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
      if (name === "curves") previewed = null;
    }
  };

  window.addEventListener("popstate", () => cutline.drawFigures());
})();
