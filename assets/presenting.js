// Full-screen presenting, where the arrow keys and a clicker's page keys step through the splits.
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const presenting = () => document.querySelector(".presenting");
  const STEPS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };

  function leave() {
    if (document.fullscreenElement) document.exitFullscreen();
    if (presenting()) cutline.go({ present: null });
  }

  cutline.actions = {
    ...cutline.actions,
    leave,
    split: () => cutline.step(1),
    merge: () => cutline.step(-1),
    present() {
      // Where full screen is refused, as on some tablets, the page still fills the window.
      document.documentElement.requestFullscreen?.().catch(() => {});
      cutline.go({ present: 1 });
    },
  };

  document.addEventListener("fullscreenchange", () => document.fullscreenElement || leave());
  // In the capture phase, so that these keys mean the same when the cut-line has the focus.
  document.addEventListener(
    "keydown",
    (event) => {
      if (!presenting() || event.target.matches("input")) return;
      if (event.key === "Escape") leave();
      if (!STEPS[event.key]) return;
      event.preventDefault();
      cutline.step(STEPS[event.key]);
    },
    true,
  );
})();
