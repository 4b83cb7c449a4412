// The URL is the state: controls change it through go(), and Dash redraws from it.
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const query = (parameters) => parameters.toString().replaceAll("%2C", ",");
  const pageName = () => location.pathname.split("/").pop() || "studies";

  let held = null; // a new search that the URL does not show yet
  cutline.search = () => held ?? location.search;

  function show(search) {
    held = null;
    history.pushState({}, "", search);
    window.dispatchEvent(new PopStateEvent("popstate"));
  }

  const catchUp = () => held && show(held);
  for (const input of ["pointerdown", "keydown"]) document.addEventListener(input, catchUp, true);
  window.addEventListener("popstate", () => (held = null), true);

  // Changes parameters of the URL, and says whether any differed; null removes one.
  // A new URL keeps the browser and Dash busy, so it waits for anything `first`.
  cutline.go = (changes, first = null) => {
    catchUp();
    const parameters = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value === null || value === undefined) parameters.delete(name);
      else parameters.set(name, value);
    }
    const search = `?${query(parameters)}`;
    if (search === location.search) return false;
    if (first) {
      held = search;
      first().then(() => held === search && catchUp());
    } else show(search);
    return true;
  };

  // Decides whether the page must be drawn anew, and keeps the tabs on the current view.
  function route(pathname, search, routing, previous) {
    const { no_update, callback_context } = window.dash_clientside;
    const page = pageName();
    const all = [...new URLSearchParams(location.search)];
    const only = (keep) => query(new URLSearchParams(all.filter(([name]) => keep(name))));
    const now = `${page}?${only((name) => !(routing.live[page] || []).includes(name))}`;
    const shared = only((name) => routing.shared.includes(name));
    const tabs = callback_context.outputs_list[1].map((output) => output.id.tab);
    if (document.querySelector("#message > *")) setProps("message", { children: null });
    return [
      now === previous ? no_update : now,
      tabs.map((tab) => `${tab}?${shared}`),
      tabs.map((tab) => (tab === page ? "current" : "")),
    ];
  }

  function navigate({ href, replace }) {
    history[replace ? "replaceState" : "pushState"]({}, "", href);
    window.dispatchEvent(new PopStateEvent("popstate"));
    scrollTo(0, 0);
  }

  // Dash drops an answer that a newer request overtakes, so a slow server must not be asked again.
  const whenAnswered = (tick) =>
    document.querySelector(".job > [data-dash-is-loading=true]") ? window.dash_clientside.no_update : tick;

  async function saveFigure(button) {
    const holder = button.closest("figure");
    const plot = holder.querySelector(".js-plotly-plot");
    const figure = { data: plot.data, layout: { ...plot.layout } };
    const study = document.getElementById("study-title").textContent;
    const simulated = /simulated/i.test(study);
    if (simulated) {
      figure.layout.title = { text: "Simulated data", x: 0.99, y: 0.005, yanchor: "bottom", font: { size: 11 } };
    }
    const format = button.dataset.figure;
    await window.Plotly.downloadImage(figure, {
      format,
      width: plot.offsetWidth,
      height: plot.offsetHeight,
      scale: format === "png" ? 4 : 1,
      filename: `${simulated ? "simulated " : ""}${holder.getAttribute("aria-label")}`.replace(/\W+/g, "-"),
    });
  }

  // Downloads follow the view, so their address is made only when one is asked for.
  const addressOf = (target) => target + location.search.replace("?", target.includes("?") ? "&" : "?");

  function saveFile(target) {
    const link = document.createElement("a");
    link.href = addressOf(target);
    link.download = "";
    link.click();
  }

  // A document takes seconds and can be refused, and a plain link would show neither.
  async function saveDocument(target) {
    const html = (type, props) => ({ namespace: "dash_html_components", type, props });
    const say = (text, tone) => {
      const close = html("Button", { children: "Close", className: "button quiet", "data-action": "dismiss" });
      setProps("message", { children: html("Div", { children: [html("Span", { children: text }), close], className: `notice ${tone}` }) });
    };
    say("Making the file…", "info");
    const response = await fetch(addressOf(target), { headers: { Accept: "application/json" } }).catch(() => null);
    if (!response?.ok) return say((await response?.json().catch(() => null))?.error ?? "Cutline did not answer.", "bad");
    const [, encoded, name] = response.headers.get("Content-Disposition").match(/filename(\*=UTF-8''|=)([^;]*)$/);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = encoded === "=" ? name : decodeURIComponent(name);
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
    cutline.actions.dismiss();
  }

  const SCHEME = "mantine-color-scheme-value";
  cutline.actions = {
    ...cutline.actions,
    dismiss: () => setProps("message", { children: null }),
    // Mantine follows this key in storage, as it would from another tab.
    theme() {
      const newValue = document.documentElement.dataset.mantineColorScheme === "dark" ? "light" : "dark";
      localStorage.setItem(SCHEME, newValue);
      window.dispatchEvent(new StorageEvent("storage", { key: SCHEME, newValue, storageArea: localStorage }));
    },
  };

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("[data-go], [data-action], [data-figure], [data-table], [data-export]");
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (!menu.contains(event.target)) menu.open = false;
    }
    if (!button) return;
    if (button.dataset.go) cutline.go(JSON.parse(button.dataset.go));
    else if (button.dataset.action) cutline.actions[button.dataset.action](button);
    else if (button.dataset.figure) saveFigure(button);
    else if (/^(report|card)\./.test(button.dataset.export)) saveDocument(`export/${button.dataset.export}`);
    else if (button.dataset.export) saveFile(`export/${button.dataset.export}`);
    else saveFile(`download/${pageName()}/${button.dataset.table}`);
  });

  // A message answers one action, and goes with the next.
  for (const input of ["pointerdown", "keydown", "drop"]) {
    const isAction = (event) => event.type === "drop" || event.target.closest?.("main :is(a, button, input, label, select)");
    document.addEventListener(input, (event) => isAction(event) && document.querySelector("#message > *") && cutline.actions.dismiss(), true);
  }

  // A menu opens to the left of its button, as far as the window lets it.
  document.addEventListener(
    "toggle",
    ({ target }) => {
      const items = target.open && target.querySelector(":scope > .menu-items");
      if (items) items.style.right = `${Math.min(target.getBoundingClientRect().right - items.offsetWidth - 8, 0)}px`;
    },
    true,
  );

  document.addEventListener("keydown", (event) => {
    const menu = event.key === "Escape" && event.target.closest?.("details.menu[open]");
    if (!menu) return;
    menu.open = false;
    menu.querySelector("summary").focus();
  });

  document.documentElement.lang = "en";
  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.cutline = { route, navigate, whenAnswered };
})();
