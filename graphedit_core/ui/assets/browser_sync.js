// Keeps the page in step with the server. See `browser_sync.py`.
const STORAGE_KEY = "graphedit-workspaces";
const REPEATABLE_BUTTONS = '.st-key-undo, .st-key-redo, [class*="st-key-repeatable"]';

// Stores the session's tokens, and sends the server those that only this browser has.
function syncTokens({ tokens, maxTokenCount }, sendTokens) {
  try {
    const storedTokens = localStorage.getItem(STORAGE_KEY)?.split(" ").filter(Boolean) ?? [];
    const allTokens = [...new Set([...tokens, ...storedTokens])].slice(0, maxTokenCount);
    localStorage.setItem(STORAGE_KEY, allTokens.join(" "));
    if (allTokens.length > tokens.length) sendTokens(allTokens);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error; // else the browser blocks local storage
  }
}

// After the first click the same button can stand for something else, such as the next pair to lock.
function ignoreRepeatedClick(click) {
  const button = click.target.closest?.('[data-testid^="stBaseButton"]');
  if (click.detail < 2 || !button?.closest('[data-testid="stButton"]') || button.closest(REPEATABLE_BUTTONS)) return;
  click.preventDefault();
  click.stopImmediatePropagation();
}

export default function ({ data, setStateValue, setTriggerValue }) {
  if (data.tokens) syncTokens(data, (tokens) => setStateValue("tokens", tokens));

  window.grapheditSync?.abort();
  const controller = new AbortController();
  window.grapheditSync = controller;
  const { signal } = controller;
  const rerun = () => setTriggerValue("refresh", Date.now());
  addEventListener("click", ignoreRepeatedClick, { signal, capture: true });
  document.addEventListener("visibilitychange", () => document.hidden || rerun(), { signal });

  const app = document.querySelector('[data-testid="stApp"]');
  const observer = new MutationObserver(() => app.dataset.testConnectionState === "CONNECTED" && rerun());
  observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
  signal.onabort = () => observer.disconnect();
}
