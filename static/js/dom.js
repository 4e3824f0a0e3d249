export const byId = (id) => document.getElementById(id);

/** Leaves an unchanged text alone, so that a selection in it survives and it is not announced again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
