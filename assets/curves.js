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
  let latest = null; // { search, holder }: what was last asked for

  // Resolves once they are on screen. After a failure, those of the last view must not stay.
  cutline.drawCurves = async () => {
    const asked = { search: location.search, holder: document.querySelector("[aria-label=Curves]") };
    if (!asked.holder || !location.pathname.endsWith("/hierarchy")) return;
    if (asked.search === latest?.search && asked.holder === latest.holder) return;
    latest = asked;
    const figure = await fetch(`hierarchy-curves.json${asked.search}`)
      .then((response) => (response.ok ? response.json() : FAILED))
      .catch(() => FAILED);
    if (asked !== latest || !asked.holder.isConnected) return;
    if (figure === FAILED) latest = null;
    window.dash_clientside.set_props("curves", { figure });
    // The first frame draws them, and the second starts once that one is out.
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  };

  window.addEventListener("popstate", cutline.drawCurves);
})();
