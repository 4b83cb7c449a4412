// Drop zones (components/widgets/upload.py): the file is the request's body, so it streams.
(() => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function send(zone, file) {
    const [bar, status] = [zone.querySelector("progress"), zone.querySelector("[role=status]")];
    const say = (text, bad = false) => {
      status.textContent = text;
      status.className = bad ? "notice bad" : "small";
    };
    zone.request?.abort();
    bar.hidden = true;
    if (file.size > Number(zone.dataset.limit)) return say(zone.dataset.tooLarge, true);
    const request = (zone.request = new XMLHttpRequest());
    request.open("POST", `upload${location.search}`);
    request.responseType = "json";
    request.setRequestHeader("Accept", "application/json");
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader("X-File-Name", encodeURIComponent(file.name));
    request.setRequestHeader("X-Sender", `${(localStorage.sender ??= Math.random())} ${location.pathname}`);
    request.upload.onprogress = (sent) => (bar.value = sent.loaded / (sent.total || 1));
    request.onload = request.onerror = () => {
      bar.hidden = true;
      if (request.status !== 200) {
        const reason = request.status === 413 ? zone.dataset.tooLarge : "The file did not arrive. Try again.";
        return say(request.response?.error || reason, true);
      }
      say(`Received ${file.name}`);
      if (zone.isConnected) window.dash_clientside.set_props(zone.dataset.store, { data: request.response.token });
    };
    Object.assign(bar, { hidden: false, value: 0 });
    say(`Sending ${file.name}…`);
    request.send(file);
  }

  function equip(parts) {
    const zone = parts.closest(".drop-zone");
    const input = make("input", { type: "file", accept: zone.dataset.accept });
    input.onchange = () => {
      if (input.files.length) send(zone, input.files[0]);
      input.value = "";
    };
    parts.append(input, make("progress", { hidden: true, ariaLabel: "Upload" }), make("span", { role: "status" }));
  }

  const waiting = document.getElementsByClassName("drop-parts");
  new MutationObserver(() => {
    for (const parts of waiting) if (!parts.firstChild) equip(parts);
  }).observe(document.documentElement, { childList: true, subtree: true });

  // A file that misses the zone must not replace the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      const zone = event.target.closest?.(".drop-zone");
      zone?.classList.toggle("over", type === "dragover");
      if (zone && type === "drop" && event.dataTransfer.files.length) send(zone, event.dataTransfer.files[0]);
    });
  }
})();
