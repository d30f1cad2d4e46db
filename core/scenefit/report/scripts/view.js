// What the reader has chosen: the search, filters, order, page, axes and scene. It lives in the browser's history
// and in the page's address, so Back restores it and a link can hold it.

const VIEW_PREFIX = "#scenes?";
const FILTER_PREFIX = "filter:";

class View {
  #settings;
  #typedInto = null;

  /** `onChange` is called after each change, whether by the reader or by Back. */
  constructor(onChange) {
    this.onChange = onChange;
    this.#restore();
    addEventListener("popstate", () => {
      this.#restore();
      onChange();
    });
  }

  /** A setting, as text. It is empty by default. */
  get(name) {
    return this.#settings.get(name) ?? "";
  }

  /** Pairs of a column's name and its filter. */
  get filters() {
    const filters = [...this.#settings].filter(([name]) => name.startsWith(FILTER_PREFIX));
    return filters.map(([name, filter]) => [name.slice(FILTER_PREFIX.length), filter]);
  }

  /** Changes some settings. All that is typed into one box in a row makes one step of the history. */
  change(changes, typedInto = null) {
    const before = String(this.#settings);
    for (const [name, value] of Object.entries(changes)) {
      if (value) this.#settings.set(name, value);
      else this.#settings.delete(name);
    }
    const after = String(this.#settings);
    if (after === before) return;
    const method = typedInto && typedInto === this.#typedInto ? "replaceState" : "pushState";
    this.#typedInto = typedInto;
    this.onChange();
    history[method](after, "", VIEW_PREFIX + after);
  }

  #restore() {
    const inAddress = location.hash.startsWith(VIEW_PREFIX) ? location.hash.slice(VIEW_PREFIX.length) : null;
    // A link within the page, such as to a figure, has no view of its own, and keeps the one there was.
    this.#settings = new URLSearchParams(inAddress ?? history.state ?? this.#settings);
    this.#typedInto = null;
    history.replaceState(String(this.#settings), "");
  }
}
