// The flow chart, which the server lays out for the width that it has here, and the card of splits.
(() => {
  let timer = 0;
  let told = 0;
  const watching = new ResizeObserver(([{ target }]) => {
    clearTimeout(timer);
    const tell = () => target.isConnected && window.dash_clientside.set_props("flow-width", { data: (told = target.clientWidth) });
    if (target.clientWidth !== told) timer = setTimeout(tell, told ? 150 : 0);
  });

  function measure() {
    const holder = document.getElementById("flow");
    told = 0;
    watching.disconnect();
    if (holder) watching.observe(holder);
    else if (location.search.includes("tree=flow")) requestAnimationFrame(measure);
    return window.dash_clientside.no_update;
  }

  document.addEventListener("click", ({ target }) => {
    const note = target.closest?.("#flow .annotation");
    const layout = note?.closest(".js-plotly-plot").layout;
    const changes = layout?.meta[layout.annotations[note.dataset.index].name];
    if (changes) window.cutline.go(changes);
  });

  // Once for each node, and not whenever the view changes.
  let revealed = null;
  function reveal(card) {
    const node = card && new URLSearchParams(location.search).get("split");
    if (node && node !== revealed) setTimeout(() => document.getElementById("own-split")?.scrollIntoView({ block: "nearest" }), 100);
    revealed = node;
  }

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.steering = { measure, reveal };
})();
