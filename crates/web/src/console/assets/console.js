// Comforts only: every page works without this.

const SEND_AGAIN_AFTER_MS = 3000;
const REFRESH_EVERY_MS = 5000;

/** Keeps the overview current, except while someone is using it. */
async function refreshLive() {
  const live = document.querySelector("[data-live]");
  const isInUse = () => live?.contains(document.activeElement) || !document.getSelection()?.isCollapsed;
  if (!live || document.hidden || isInUse()) return;
  const response = await fetch(location.href).catch(() => null);
  if (response?.status === 401) return location.reload();
  const page = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
  const fresh = page.querySelector("[data-live]");
  // An old "All is well" must not pass for a new one.
  live.classList.toggle("stale", !fresh);
  if (fresh && !isInUse()) live.replaceWith(fresh);
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  const search = document.querySelector("[data-search]");
  const isTyping = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (!(search instanceof HTMLInputElement) || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  // A scanner's first character must land in the field, wherever the focus was.
  const isScan = search.hasAttribute("data-scan") && /^\S$/u.test(event.key);
  if (event.key !== "/" && !isScan) return;
  if (event.key === "/") event.preventDefault();
  search.focus();
  search.select();
}

/**
 * Sent twice, a form would be refused the second time, and the refusal would hide that it had worked.
 * @param {HTMLFormElement} form
 */
function sendOnce(form) {
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < SEND_AGAIN_AFTER_MS) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

/**
 * Makes a zone's bins one stop for Tab, with the arrow keys between them.
 * @param {Element} grid
 */
function walkByArrows(grid) {
  const cells = [...grid.querySelectorAll("a")];
  cells.slice(1).forEach((cell) => (cell.tabIndex = -1));
  cells.forEach((cell, index) =>
    cell.addEventListener("keydown", (event) => {
      const row = cells.filter((other) => other.offsetTop === cells[0]?.offsetTop).length;
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      cells[index + step]?.focus();
    }),
  );
}

async function keepLive() {
  await refreshLive().catch(() => {});
  setTimeout(keepLive, REFRESH_EVERY_MS);
}

setTimeout(keepLive, REFRESH_EVERY_MS);
document.addEventListener("keydown", focusSearch);
document.querySelectorAll("[data-grid]").forEach(walkByArrows);
[...document.forms].filter((form) => form.method === "post").forEach(sendOnce);
for (const select of document.querySelectorAll("select")) {
  if (select.hasAttribute("data-submit")) select.addEventListener("change", () => select.form?.requestSubmit());
}
for (const input of document.querySelectorAll("input")) {
  if (input.hasAttribute("data-scan")) input.select();
}
for (const here of document.querySelectorAll(".side [aria-current], .tabs [aria-current]")) {
  if (here instanceof HTMLElement) here.parentElement?.scrollTo({ left: here.offsetLeft - 80 });
}
