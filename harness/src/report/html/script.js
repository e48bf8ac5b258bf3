// Search, filters and links into closed sections. Without it, all of the page can still be read.

/// <reference lib="dom" />

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
const all = (root, selector) => [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(selector))];

/** @type {WeakMap<HTMLElement, string>} */
const searchable = new WeakMap();

/**
 * What a case says, without the page's own labels.
 * @param {HTMLElement} it
 */
function textOf(it) {
  if (!searchable.has(it)) {
    const copy = /** @type {HTMLElement} */ (it.cloneNode(true));
    all(copy, "dt, button, .badge, [data-label]").forEach((label) => label.remove());
    searchable.set(it, `${it.dataset.title ?? ""} ${copy.textContent}`.toLowerCase());
  }
  return searchable.get(it) ?? "";
}

/**
 * Has the heading of a cause name and count only the cases that are shown.
 * @param {HTMLElement} cause
 */
function recount(cause) {
  const shown = all(cause, "[data-case]:not([hidden])");
  all(cause, ".title .name")[0].textContent = shown[0]?.dataset.name ?? "";
  all(cause, ".count")[0].textContent = shown.length > 1 ? `${shown.length} cases` : "";
}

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
        it.hidden = !verdicts.includes(it.dataset.case ?? "") || !words.every((word) => textOf(it).includes(word));
  }
  for (const link of all(scope, "[data-twin]")) {
    link.hidden = document.getElementById(link.dataset.twin ?? "")?.hidden ?? false;
  }
  for (const group of all(scope, "[data-group]")) {
    group.hidden = all(group, "[data-case], [data-twin]").every((it) => it.hidden);
  }
  all(scope, ".cause").forEach(recount);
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
  // The heading of a cause is also that of its first case, and a suite is opened for what is wrong in it.
  const wrong = ["fail", "error", "warn", "known"].flatMap((verdict) => all(target, `:scope > [data-verdict=${verdict}]`));
  const shown = wrong[0] ?? ((target.matches(".case:first-of-type") && target.parentElement) || target);
  requestAnimationFrame(() => {
    shown.scrollIntoView();
    (wrong[0] ?? all(shown, ":scope > summary")[0])?.focus({ preventScroll: true });
  });
}

/**
 * Puts the link of a case in the address while it is open.
 * @param {HTMLElement} summary
 */
function noteToggle(summary) {
  const details = /** @type {HTMLDetailsElement} */ (summary.parentElement);
  const shown = details.matches(".cause") ? all(details, "[data-case]:not([hidden])")[0] : details;
  if (shown?.matches("[data-case]")) {
    history.replaceState(null, "", details.open ? location.href.split("#")[0] : `#${encodeURI(shown.id)}`);
  }
}

/** The search of the server that has most of the window. */
function nearestSearch() {
  /** @param {HTMLElement} search */
  const share = (search) => {
    const { top, bottom } = (search.closest(".server") ?? document.body).getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  };
  const open = all(document, "[type=search]").filter((it) => !it.closest("details:not([open])"));
  const focused = open.find((it) => it.closest(".server")?.contains(document.activeElement) && share(it) > 0);
  return focused ?? open.sort((one, other) => share(other) - share(one))[0];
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
  const summary = target instanceof Element ? target.closest("summary") : null;
  if (summary) {
    noteToggle(summary);
  }
  const link = target instanceof Element ? target.closest("a") : null;
  if (link) {
    // No `hashchange` comes of a link that is followed twice.
    reveal(link.getAttribute("href")?.slice(1) ?? "");
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !document.activeElement?.matches("[type=search]")) {
    const search = nearestSearch();
    if (search) {
      event.preventDefault();
      search.focus();
    }
  }
});
addEventListener("hashchange", revealFragment);
// After Back, a browser puts the old values in the fields, and does so after `pageshow`.
addEventListener("pageshow", () => setTimeout(() => [...document.forms].forEach(filter)));
revealFragment();
