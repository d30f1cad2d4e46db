// The table of scenes, with its search, filters and pages. Only one page of rows is ever in the document.

const alignment = (column) => (column.isNumeric ? "number" : column.role === "note" ? "note" : "text");

function tableCell(column, row) {
  const cell = column.cells[row];
  const colour = column.isMarked && column.colourOf(row);
  return element("td", { className: cell ? alignment(column) : "number empty" }, colour && swatch(colour), cell);
}

function headingOf(column) {
  return [column.tag && element("small", {}, column.tag), column.heading];
}

class SceneTable {
  #table = document.querySelector("#scene-table table");
  #rowsAPage = Number(this.#table.dataset.rowsAPage);
  #headings = new Map();
  #filterBoxes = new Map();
  #drawn;

  /** `onPoint` hears of the row under the pointer or the keyboard's focus, and of -1 when there is none. */
  constructor(scenes, view, onPoint) {
    Object.assign(this, { scenes, view, onPoint });
    for (const column of scenes.columns) {
      this.#headings.set(column, this.#heading(column));
      this.#filterBoxes.set(column, this.#filterBox(column));
    }
    byId("search").oninput = ({ target }) => view.change({ search: target.value, page: "" }, target);
    byId("mainOnly").onchange = ({ target }) => view.change({ mainOnly: target.checked ? "yes" : "" });
    byId("previous").onclick = () => this.#turnTo(this.page - 1);
    byId("next").onclick = () => this.#turnTo(this.page + 1);
    byId("clear").onclick = () => {
      const cleared = view.filters.map(([name]) => [FILTER_PREFIX + name, ""]);
      view.change({ ...Object.fromEntries(cleared), search: "", page: "" });
      byId("search").focus();
    };
    this.#table.tBodies[0].onkeydown = (event) => this.#moveFocus(event);
    // Tabbing to the rows would lead through every heading and filter.
    byId("search").onkeydown = this.#table.tHead.onkeydown = (event) => {
      if (event.key !== "ArrowDown" || event.target.matches("select")) return;
      event.preventDefault();
      this.#table.querySelector("tbody button")?.focus();
    };
  }

  /** Shows the `listed` rows: the page that holds the `chosen` one, if any does, or else the view's page. */
  show(listed, chosen) {
    const { scenes, view } = this;
    const place = listed.indexOf(chosen);
    this.lastPage = Math.max(0, Math.ceil(listed.length / this.#rowsAPage) - 1);
    const asked = place >= 0 ? Math.floor(place / this.#rowsAPage) : parseInt(view.get("page")) || 0;
    this.page = Math.min(Math.max(asked, 0), this.lastPage);
    this.listed = listed;

    const isShown = (column) => !view.get("mainOnly") || ["name", "main"].includes(column.role);
    const columns = scenes.columns.filter(isShown);
    if (columns.length !== this.columns?.length) this.#showHead(columns);
    this.columns = columns;

    const start = this.page * this.#rowsAPage;
    const rows = listed.slice(start, start + this.#rowsAPage);
    const drawn = `${columns.length}: ${rows}`;
    // Making the same rows again would take the keyboard's focus away from them.
    if (drawn !== this.#drawn) {
      this.#table.tBodies[0].replaceChildren(...rows.map((row) => this.#line(row)));
      byId("scene-table").scrollTop = 0;
    }
    this.#drawn = drawn;
    this.#markChosen(rows, chosen);
    this.#showControls(start, rows.length);
  }

  #heading(column) {
    const { view } = this;
    const onclick = () => {
      const wasAscending = view.get("sort") === column.name && !view.get("descending");
      view.change({ sort: column.name, descending: wasAscending ? "yes" : "", page: "", scene: "" });
    };
    const button = element("button", { onclick, title: `${column.name}: ${column.meaning}` }, ...headingOf(column));
    return element("th", { scope: "col", className: alignment(column) }, button);
  }

  #filterBox(column) {
    const ariaLabel = `Filter by ${column.title}`;
    const apply = (box, typedInto) =>
      this.view.change({ [FILTER_PREFIX + column.name]: box.value, page: "" }, typedInto);
    if (column.levels.length) {
      const levels = column.cells.includes("") ? [...column.levels, EMPTY] : column.levels;
      const options = [new Option("all", ""), ...levels.map((level) => new Option(level, level))];
      return element("select", { ariaLabel, onchange: ({ target }) => apply(target) }, ...options);
    }
    const placeholder = column.isNumeric ? "<, >, .." : "contains";
    return element("input", { ariaLabel, placeholder, oninput: ({ target }) => apply(target, target) });
  }

  #showHead(columns) {
    const headings = columns.map((column) => this.#headings.get(column));
    const filters = columns.map((column) => element("td", {}, this.#filterBoxes.get(column)));
    this.#table.tHead.replaceChildren(element("tr", {}, ...headings), element("tr", {}, ...filters));
  }

  #line(row) {
    const { scenes, view, onPoint } = this;
    const name = scenes.names[row];
    const button = element("button", { title: name }, scenes.picture(row), element("span", {}, name));
    const line = element("tr", {}, element("th", { scope: "row" }, button));
    line.append(...this.columns.slice(1).map((column) => tableCell(column, row)));
    line.onclick = () => view.change({ scene: name, page: this.page });
    line.onpointerenter = button.onfocus = () => onPoint(row);
    line.onpointerleave = button.onblur = () => onPoint(-1);
    return line;
  }

  #markChosen(rows, chosen) {
    const lines = [...this.#table.tBodies[0].rows];
    lines.forEach((line, at) => (line.ariaCurrent = rows[at] === chosen ? "true" : null));
    const line = lines[rows.indexOf(chosen)];
    if (!line) return;
    // Only the table scrolls to it, and not the page, so that the scatter plot stays under the pointer.
    const frame = byId("scene-table");
    const leastScroll = line.offsetTop + line.offsetHeight - frame.clientHeight;
    const mostScroll = line.offsetTop - this.#table.tHead.offsetHeight;
    frame.scrollTop = Math.min(Math.max(frame.scrollTop, leastScroll), mostScroll);
  }

  #showControls(start, count) {
    const { view, listed } = this;
    for (const [column, heading] of this.#headings) {
      const direction = view.get("descending") ? "descending" : "ascending";
      heading.ariaSort = view.get("sort") === column.name ? direction : null;
    }
    for (const [column, box] of this.#filterBoxes) {
      const filter = view.get(FILTER_PREFIX + column.name);
      if (box.value !== filter) box.value = filter;
      box.classList.toggle("active", Boolean(filter));
      box.ariaInvalid = column.isNumeric && filter && filter !== EMPTY && !numberTest(filter) ? "true" : null;
    }
    if (byId("search").value !== view.get("search")) byId("search").value = view.get("search");
    byId("mainOnly").checked = Boolean(view.get("mainOnly"));
    byId("clear").disabled = !view.filters.length && !view.get("search");
    byId("previous").ariaDisabled = String(this.page === 0);
    byId("next").ariaDisabled = String(this.page === this.lastPage);
    const range = `${thousands(start + 1)}–${thousands(start + count)} of ${thousands(listed.length)}`;
    document.querySelector(".pager output").value = count ? range : "No scene matches";
  }

  #turnTo(page) {
    if (page >= 0 && page <= this.lastPage) this.view.change({ page, scene: "" });
  }

  #moveFocus(event) {
    const line = event.target.closest("tr");
    const next = { ArrowDown: line.nextElementSibling, ArrowUp: line.previousElementSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    next.querySelector("button").focus();
  }
}
