// For components/widgets/job.py and navigation.py.
(() => {
  // Dash drops an answer that a newer request overtakes, so a slow server must not be asked again.
  const whenAnswered = (tick) =>
    document.querySelector(".job > [data-dash-is-loading=true]") ? window.dash_clientside.no_update : tick;

  function navigate({ href, replace }) {
    history[replace ? "replaceState" : "pushState"]({}, "", href);
    window.dispatchEvent(new PopStateEvent("popstate"));
    scrollTo(0, 0);
  }
  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.cutline = { ...window.dash_clientside.cutline, navigate, whenAnswered };
})();
