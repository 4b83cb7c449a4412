// The clusters' curves follow the URL by a request of their own, so that a release paints them first.
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const FAILED = {
    data: [],
    layout: {
      xaxis: { visible: false },
      yaxis: { visible: false },
      annotations: [{ text: "The curves could not be drawn.", xref: "paper", yref: "paper", showarrow: false }],
    },
  };
  const onPage = () => location.pathname.endsWith("/hierarchy") && document.querySelector("[aria-label=Curves]");
  const plot = () => document.querySelector("#curves .js-plotly-plot");
  const PATIENCE_MS = 500;
  let latest = null; // what was last asked for

  // Resolves once they are on screen. After a failure, those of the last view must not stay.
  async function draw(asked) {
    latest = asked;
    const figure = await fetch(`hierarchy-curves.json${asked.search}`)
      .then((response) => (response.ok ? response.json() : FAILED))
      .catch(() => FAILED);
    if (asked !== latest || !onPage()) return;
    if (figure === FAILED) latest = null;
    // Straight to Plotly is quicker, but a plot that Dash has yet to draw would overwrite it.
    if (plot()?.layout && !asked.afresh) window.Plotly.react(plot(), figure.data, { ...figure.layout, autosize: true });
    else window.dash_clientside.set_props("curves", { figure });
    // The first frame draws them, and the second starts once that one is out.
    await new Promise(requestAnimationFrame);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  }

  // `afresh` is for a page that was just laid out. A slow answer does not hold up the caller.
  cutline.drawCurves = async (afresh = false) => {
    const search = cutline.search();
    if (!onPage() || (!afresh && search === latest?.search)) return;
    await Promise.race([draw({ search, afresh }), new Promise((done) => setTimeout(done, PATIENCE_MS))]);
  };

  window.addEventListener("popstate", () => cutline.drawCurves());
})();
