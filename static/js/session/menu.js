// The header's menu closes on Escape, on a choice, and when the reader turns to something else.

const openMenu = () => document.querySelector(".menu[open]");

function close(menu) {
  if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
  menu.open = false;
}

document.addEventListener("click", ({ target }) => {
  const menu = openMenu();
  if (menu && !menu.firstElementChild.contains(target)) close(menu);
});

// Not `focusin`: Safari gives a clicked link no focus, and would close the menu under the pointer.
document.addEventListener("keyup", ({ key, target }) => {
  const menu = openMenu();
  if (menu && (key === "Escape" || !menu.contains(target))) close(menu);
});
