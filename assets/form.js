// The forms of components/pages/new_study: a control names its edit in data-edit, and the form
// its store in data-edits.
(() => {
  let made = null;

  // Every message repeats the earlier edits, since Dash drops one that is overtaken.
  function send(form, edit) {
    if (made?.form !== form) made = { form, tab: `${Date.now()}-${Math.random()}`, edits: [] };
    const isBusy = Date.now() - made.at < 500 || form.querySelector("[data-dash-is-loading=true]");
    if (isBusy && ["start", "discard"].includes(made.edits.at(-1)?.do)) return;
    made.at = Date.now();
    made.edits.push(edit);
    window.dash_clientside.set_props(form.dataset.edits, { data: { tab: made.tab, edits: [...made.edits] } });
  }

  function valueOf(control, holder) {
    if (holder.matches("fieldset")) {
      return [...holder.querySelectorAll(":checked")].map((box) => JSON.parse(box.closest("[data-value]").dataset.value));
    }
    if (control.type === "checkbox") return control.checked;
    return control.matches("select") ? JSON.parse(control.value) : control.value.trim() || null;
  }

  const holderOf = (element) => element.closest?.(".form [data-edit]");
  function change(control) {
    const holder = holderOf(control);
    if (!holder) return;
    control.isTyped = false;
    send(holder.closest(".form"), { ...JSON.parse(holder.dataset.edit), value: valueOf(control, holder) });
  }

  document.addEventListener("change", (event) => change(event.target), true);
  document.addEventListener("click", (event) => {
    const button = holderOf(event.target);
    if (!button?.matches("button")) return;
    const edit = JSON.parse(button.dataset.edit);
    const repeated = made?.form === button.closest(".form") && made.pressed === button && event.detail > 1;
    if (!repeated) send(button.closest(".form"), edit);
    made.pressed = button;
  });

  document.addEventListener("input", (event) => {
    if (holderOf(event.target)) event.target.isTyped = event.target.type === "text";
  });
  document.addEventListener("focusout", (event) => holderOf(event.target) && (event.target.isTyped = false));

  // Controls take the server's values once it has caught up, unless somebody is typing in them.
  function showValues(body) {
    const sent = made?.form.contains(body) ? made.edits.length : 0;
    const isCurrent = !sent || JSON.parse(body.dataset.applied)[made.tab] >= sent;
    for (const slot of body.querySelectorAll("slot")) {
      const isNew = !slot.firstChild;
      if (isNew) slot.append(Object.assign(document.createElement("input"), { autocomplete: "off" }));
      if (isNew || (isCurrent && !slot.firstChild.isTyped)) Object.assign(slot.firstChild, JSON.parse(slot.dataset.input));
    }
    for (const select of body.querySelectorAll("select")) {
      if (isCurrent || !select.isShown) select.selectedIndex = Number(select.dataset.chosen);
      select.isShown = true;
    }
  }

  const bodies = document.getElementsByClassName("form-live");
  new MutationObserver(() => bodies[0] && showValues(bodies[0])).observe(document.documentElement, {
    childList: true,
    subtree: true,
    attributeFilter: ["data-applied", "data-input", "data-chosen"],
  });
})();
