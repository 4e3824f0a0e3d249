const TAKES_KEYS = "input, select, textarea, dialog[open]";

/** Runs `actions[key]` for a key without a modifier, unless a field or a dialog has a use for it. */
export function onKeys(actions, { alsoNotIn } = {}) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    if (event.target.closest(TAKES_KEYS) || (alsoNotIn && event.target.closest(alsoNotIn))) return;
    event.preventDefault();
    actions[event.key]();
  });
}
