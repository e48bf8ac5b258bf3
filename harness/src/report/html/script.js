// Search, filters and links into closed sections. Without it, all of the page can still be read.

/// <reference lib="dom" />

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
const all = (root, selector) => [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(selector))];

/**
 * Shows only the cases that have a ticked verdict and every word of the search.
 * @param {HTMLFormElement} form
 */
function filter(form) {
  const scope = /** @type {HTMLElement} */ (form.parentElement);
  const [search, ...boxes] = form.querySelectorAll("input");
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const verdicts = boxes.filter((box) => box.checked).map((box) => box.value);
  const cases = all(scope, "[data-case]");
  for (const it of cases) {
    const text = `${it.dataset.title ?? ""} ${it.textContent}`.toLowerCase();
    it.hidden = !verdicts.includes(it.dataset.case ?? "") || !words.every((word) => text.includes(word));
  }
  for (const link of all(scope, "[data-twin]")) {
    link.hidden = document.getElementById(link.dataset.twin ?? "")?.hidden ?? false;
  }
  for (const group of all(scope, "[data-group]")) {
    group.hidden = all(group, "[data-case], [data-twin]").every((it) => it.hidden);
  }
  const shown = cases.filter((it) => !it.hidden).length;
  const isNarrowed = shown < cases.length;
  for (const suite of all(scope, "[data-opens]")) {
    suite.toggleAttribute("open", isNarrowed && words.length > 0);
  }
  all(scope, "[data-unfiltered]").forEach((it) => (it.hidden = isNarrowed));
  all(scope, "[data-no-match]")[0].hidden = !isNarrowed || all(scope, ".cause").some((it) => !it.hidden);
  all(form, "output")[0].textContent = isNarrowed ? `${shown} of ${cases.length} cases` : "";
}

/**
 * Brings an element into view and gives it the focus, whatever is closed or filtered.
 * @param {string} id
 */
function reveal(id) {
  const target = document.getElementById(id);
  if (!target) {
    return;
  }
  const form = target.closest("[hidden]")?.closest(".filtered")?.querySelector("form");
  if (form) {
    form.reset();
    filter(form);
  }
  for (let it = target.closest("details"); it; it = it.parentElement?.closest("details") ?? null) {
    it.open = true;
  }
  // The heading of a cause is also that of its first case.
  const shown = (target.matches(".case:first-of-type") && target.parentElement) || target;
  requestAnimationFrame(() => {
    shown.scrollIntoView();
    all(shown, ":scope > summary")[0]?.focus({ preventScroll: true });
  });
}

function revealFragment() {
  const fragment = location.hash.slice(1);
  try {
    reveal(decodeURIComponent(fragment));
  } catch {
    reveal(fragment);
  }
}

/** @param {HTMLElement} button */
async function copyCommand(button) {
  const command = /** @type {HTMLElement} */ (button.previousElementSibling);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    getSelection()?.selectAllChildren(command);
    button.textContent = "Selected";
  }
}

for (const form of document.forms) {
  form.hidden = false;
  form.addEventListener("input", () => filter(form));
  form.addEventListener("submit", (event) => event.preventDefault());
}
for (const button of all(document, ".rerun button")) {
  button.hidden = false;
  button.addEventListener("click", () => copyCommand(button));
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}
document.addEventListener("click", ({ target }) => {
  const link = target instanceof Element ? target.closest("a") : null;
  if (link) {
    // No `hashchange` comes of a link that is followed twice.
    reveal(link.getAttribute("href")?.slice(1) ?? "");
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !document.activeElement?.matches("[type=search]")) {
    const near = document.activeElement?.closest(".server[open]") ?? document;
    const search = all(near, "[type=search]").find((it) => !it.closest("details:not([open])"));
    if (search) {
      event.preventDefault();
      search.focus();
    }
  }
});
addEventListener("hashchange", revealFragment);
revealFragment();
