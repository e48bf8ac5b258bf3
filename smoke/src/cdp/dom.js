// Reads the DevTools frontend's DOM, nearly all of which is inside open shadow roots. Evaluates to its functions.

/// <reference lib="dom" />
/* global document, Element, HTMLInputElement, Text */

(() => {
  /**
   * @param {string} selector
   * @param {Element | ShadowRoot} root
   * @param {Set<Element>} found Gets the matches, in the order of the document.
   */
  function search(selector, root, found) {
    if (root instanceof Element && root.shadowRoot) {
      search(selector, root.shadowRoot, found);
    }
    for (const element of root.querySelectorAll("*")) {
      if (element.matches(selector)) {
        found.add(element);
      }
      if (element.shadowRoot) {
        search(selector, element.shadowRoot, found);
      }
    }
  }

  /**
   * The visible elements at the end of a path of selectors, each of which may cross shadow roots.
   *
   * @param {string} path Selectors joined by " >> ".
   */
  function find(path) {
    /** @type {Element[]} */
    let found = [document.documentElement];
    for (const selector of path.split(" >> ")) {
      const matches = new Set();
      found.forEach((root) => search(selector, root, matches));
      found = [...matches];
    }
    return found.filter((element) => element.checkVisibility({ visibilityProperty: true }));
  }

  /**
   * @param {Node} node
   * @returns {string}
   */
  function rawText(node) {
    if (node instanceof Text) {
      return node.data;
    }
    if (node instanceof HTMLInputElement && node.type === "text") {
      return node.value;
    }
    if (node instanceof Element && node.matches("style")) {
      return "";
    }
    const shadow = node instanceof Element && node.shadowRoot ? [node.shadowRoot] : [];
    return [...shadow, ...node.childNodes].map(rawText).join("");
  }

  /** @param {Element} element */
  const text = (element) => rawText(element).replaceAll("\u200b", "").replace(/\s+/g, " ").trim().toWellFormed();

  return {
    /** @param {string} path */
    texts: (path) => find(path).map(text),

    /**
     * Scrolls to the element that reads `wanted`, or to the first if that is null, and gives its centre, unless
     * something covers that.
     *
     * @param {string} path
     * @param {string | null} wanted
     */
    centre(path, wanted) {
      const element = find(path).find((candidate) => wanted === null || text(candidate) === wanted);
      if (!element) {
        return [];
      }
      element.scrollIntoView({ block: "nearest" });
      const box = element.getBoundingClientRect();
      const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
      const hit = /** @type {Document | ShadowRoot} */ (element.getRootNode()).elementFromPoint(x, y);
      return element.contains(hit?.assignedSlot ?? hit) || element.contains(hit) ? [x, y] : [];
    },
  };
})();
