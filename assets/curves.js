// The clusters' curves follow the URL by a request of their own, so that a release paints them first.
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const BLANK = { data: [], layout: { xaxis: { visible: false }, yaxis: { visible: false } } };
  let latest = null; // { search, holder }: what was last asked for

  // Resolves once they are on screen. On a failure they go blank, and the page's callback says why.
  cutline.drawCurves = async () => {
    const asked = { search: location.search, holder: document.querySelector("[aria-label=Curves]") };
    if (!asked.holder || !location.pathname.endsWith("/hierarchy")) return;
    if (asked.search === latest?.search && asked.holder === latest.holder) return;
    latest = asked;
    const figure = await fetch(`hierarchy-curves.json${asked.search}`)
      .then((response) => (response.ok ? response.json() : BLANK))
      .catch(() => BLANK);
    if (asked !== latest || !asked.holder.isConnected) return;
    if (figure === BLANK) latest = null;
    window.dash_clientside.set_props("curves", { figure });
    // The first frame draws them, and the second starts once that one is out.
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  };

  window.addEventListener("popstate", cutline.drawCurves);
})();
