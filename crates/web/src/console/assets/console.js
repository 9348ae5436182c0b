// Comforts only: every page works without this.

const SEND_AGAIN_AFTER_MS = 3000;
const REFRESH_EVERY_MS = 5000;
const ANSWER_WITHIN_MS = 8000;
const TO_THE_MINUTE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const TO_THE_SECOND = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Keeps the overview current, except while someone is using it. */
async function refreshLive() {
  const live = document.querySelector("[data-live]");
  if (!live || document.hidden) return;
  const fresh = await fetchLive().catch(() => null);
  // An old "All is well" must not pass for a new one.
  live.classList.toggle("stale", !fresh);
  const isInUse = live.contains(document.activeElement) || !document.getSelection()?.isCollapsed;
  if (!fresh || isInUse) return;
  showLocalTimes(fresh);
  live.replaceWith(fresh);
}

/** A service that hangs never fails a request, so the wait for it has a limit. */
async function fetchLive() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
  if (response.status === 401) location.reload();
  return new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-live]");
}

/**
 * The server writes times in UTC. This puts them in the reader's time zone.
 * @param {ParentNode} root
 */
function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.title = TO_THE_SECOND.format(at);
    time.textContent = time.hasAttribute("data-seconds") ? time.title : TO_THE_MINUTE.format(at);
  }
  for (const tip of root.querySelectorAll("title[data-at]")) {
    const at = new Date(tip.getAttribute("data-at") ?? "");
    tip.textContent = `${TO_THE_SECOND.format(at)}: ${tip.getAttribute("data-value")}`;
  }
  const zone = TO_THE_MINUTE.resolvedOptions().timeZone;
  for (const place of root.querySelectorAll("[data-zone]")) {
    if (place instanceof HTMLInputElement) place.value ||= zone;
    else place.textContent = zone;
  }
}

/**
 * Such a field has no time zone, and the server takes it for UTC.
 * @param {HTMLInputElement} field
 */
function takeLocalTime(field) {
  if (field.defaultValue) {
    const at = new Date(`${field.defaultValue}Z`);
    field.defaultValue = new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  }
  field.form?.addEventListener("formdata", ({ formData }) => {
    if (field.value) formData.set(field.name, new Date(field.value).toISOString());
  });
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

/** A page whose days depend on the time zone is asked for again in the reader's, unless its address names one. */
function askInOwnZone() {
  const address = new URL(location.href);
  const zone = TO_THE_MINUTE.resolvedOptions().timeZone;
  if (!document.querySelector("[data-zone=reload]") || address.searchParams.get("time_zone") || zone === "UTC") return;
  address.searchParams.set("time_zone", zone);
  location.replace(address);
}

/**
 * Where the menu is a row that scrolls, brings this section into view and marks the ends that hide others.
 * @param {Element} menu
 */
function watchMenu(menu) {
  const mark = () => {
    menu.classList.toggle("more-before", menu.scrollLeft > 4);
    menu.classList.toggle("at-end", menu.scrollLeft + menu.clientWidth > menu.scrollWidth - 4);
  };
  const here = menu.querySelector("[aria-current]");
  if (here instanceof HTMLElement) menu.scrollTo({ left: here.offsetLeft - 120 });
  menu.addEventListener("scroll", mark);
  new ResizeObserver(mark).observe(menu);
}

async function keepLive() {
  await refreshLive();
  setTimeout(keepLive, REFRESH_EVERY_MS);
}

setTimeout(keepLive, REFRESH_EVERY_MS);
askInOwnZone();
showLocalTimes(document);
document.addEventListener("keydown", focusSearch);
document.querySelectorAll(".side nav").forEach(watchMenu);
document.querySelectorAll("[data-grid]").forEach(walkByArrows);
[...document.forms].filter((form) => form.method === "post").forEach(sendOnce);
for (const select of document.querySelectorAll("select")) {
  if (select.hasAttribute("data-submit")) select.addEventListener("change", () => select.form?.requestSubmit());
}
for (const input of document.querySelectorAll("input")) {
  if (input.hasAttribute("data-scan")) input.select();
  if (input.type === "datetime-local") takeLocalTime(input);
}
