// The page refreshes itself, but not from under someone who is copying a command.
document.getElementById("sources").addEventListener("htmx:beforeSwap", (event) => {
  if (!document.getSelection().isCollapsed) event.preventDefault();
});
