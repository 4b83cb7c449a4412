// A browser saves changed fields with its history, unless told not to. Mantine's radios take no such option.
document.addEventListener("change", (event) => {
  if (event.target.closest?.(".questions")) event.target.autocomplete = "off";
}, true);
