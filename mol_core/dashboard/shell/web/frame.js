// In a list that may be empty, Streamlit takes Escape to mean "erase". It should only close it.
window.paretoscopeEscape ??= (event) => {
  if (event.key !== "Escape" || !event.target.matches?.('input[role="combobox"]')) return;
  event.stopImmediatePropagation();
  event.target.blur();
};
window.addEventListener("keydown", window.paretoscopeEscape, true);
