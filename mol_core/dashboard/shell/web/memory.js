// The browser's side of ../memory.py.

const KEY = "paretoscope";
const RETRY_MS = 2000;
// The pages that open on a decision.
const PATHS = new Map([["Explore", "./"], ["Check", "Check"]]);

/** A browser may refuse storage. Each of its sessions then stands alone. */
function stored(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** A link that is copied or opened in a new tab has no memory behind it, so it gets the decision. */
function complete({ target }) {
  const link = target.closest?.(".st-key-top-bar a");
  const path = PATHS.get(link?.textContent);
  const study = path && new URLSearchParams(link.search).get("study");
  if (!study) return;
  const here = new URLSearchParams(location.search);
  const carried = `${new URLSearchParams({ study })}&${window.paretoscopeView}`;
  link.href = `${path}?${here.has("model") ? here : carried}`;
}

export default function ({ data: { token, known, view }, setStateValue }) {
  window.paretoscopeView = view;
  window.paretoscopeLinks ??= complete;
  for (const name of ["pointerdown", "focusin"]) addEventListener(name, window.paretoscopeLinks, true);
  clearInterval(window.paretoscopeTelling);
  if (known) return void stored(() => sessionStorage.setItem(KEY, token));
  const told = {
    token,
    earlier: stored(() => sessionStorage.getItem(KEY)),
    browser: stored(() => (localStorage[KEY] ??= token)) ?? token,
    linked: performance.getEntriesByType("navigation")[0]?.type === "navigate",
    attempt: 0,
  };
  // Streamlit may drop an update.
  const tell = () => setStateValue("told", { ...told, attempt: told.attempt++ });
  window.paretoscopeTelling = setInterval(tell, RETRY_MS);
  tell();
}
