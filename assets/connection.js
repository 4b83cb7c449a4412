// Every request of the page passes through here. While the server is out of reach the page's figures
// may not match its controls, so work.css clears it. Requests wait, and are sent again on its return.
(() => {
  const send = window.fetch.bind(window);
  const SLOW_MS = 1500, RETRY_MS = 1000, PATIENCE_MS = 10000;
  const GONE = [401, 502, 503, 504]; // a new secret, or a proxy with nobody behind it
  const pause = (ms) => new Promise((done) => setTimeout(done, ms));

  // Requests by state. The document has the state's class for as long as one is in it.
  const requests = { slow: new Set(), unreachable: new Set() };
  function mark(state, request, on) {
    requests[state][on ? "add" : "delete"](request);
    document.documentElement.classList.toggle(state, requests[state].size > 0);
  }

  const isHealthy = () =>
    send("health", { signal: AbortSignal.timeout(PATIENCE_MS) }).then((reply) => reply.ok, () => false);

  // A broken network gives no error, only silence.
  async function watch(request) {
    await pause(SLOW_MS);
    if (!request.done) mark("slow", request, true);
    for (await pause(SLOW_MS); !request.done; await pause(PATIENCE_MS / 2)) {
      if (!(await isHealthy()) && !request.done) mark("unreachable", request, true);
    }
  }

  window.fetch = async (url, options) => {
    if (typeof url !== "string" || /^(data|blob):/.test(url) || options?.signal) return send(url, options);
    const request = {};
    const attempt = () => send(url, options).then((reply) => (GONE.includes(reply.status) ? null : reply), () => null);
    watch(request);
    let reply = await attempt();
    if (!reply) {
      mark("unreachable", request, true);
      do await pause(RETRY_MS);
      while (!(await isHealthy()));
      reply = await attempt();
    }
    request.done = true;
    mark("slow", request, false);
    // Only once, since this request may be what stops the server. The page then stays cleared.
    if (!reply) throw new TypeError("Cutline cannot be reached.");
    mark("unreachable", request, false);
    return reply;
  };
})();
