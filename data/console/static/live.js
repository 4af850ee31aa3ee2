// @ts-check
// Keeps the page current by asking the server for it again. Without this script every page still works.
"use strict";

/** @type {(id: string, page?: Document) => HTMLElement} */
const byID = (id, page = document) => /** @type {HTMLElement} */ (page.getElementById(id));

/** @type {(selector: string) => HTMLElement[]} */
const inMain = (selector) => Array.from(byID("main").querySelectorAll(selector));

/**
 * Replaces the content, and keeps the keyboard's place and how far tables are scrolled.
 * @param {HTMLElement} next
 */
function show(next) {
  const focused = inMain("a").find((link) => link === document.activeElement)?.getAttribute("href");
  const offsets = inMain(".scroll").map((box) => box.scrollLeft);
  byID("main").replaceChildren(...next.childNodes);
  inMain("a").find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  inMain(".scroll").forEach((box, n) => (box.scrollLeft = offsets[n] ?? 0));
}

/** @type {boolean} */
let paused = false;

/** @returns {Promise<void>} */
async function update() {
  // New content would end a selection.
  if (!paused && !document.hidden && getSelection()?.isCollapsed !== false) {
    try {
      const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
      for (const id of ["name", "taken"]) byID(id).textContent = byID(id, page).textContent;
      document.title = page.title;
      if (byID("main", page).innerHTML !== byID("main").innerHTML) show(byID("main", page));
      byID("lost").hidden = true;
    } catch {
      byID("lost").hidden = false;
    }
  }
  setTimeout(update, 2000);
}

byID("pause").hidden = false;
byID("pause").addEventListener("click", () => {
  paused = !paused;
  byID("pause").textContent = paused ? "Resume updates" : "Pause updates";
});
setTimeout(update, 2000);
