// One scene in detail: its picture, why it got its class, its charts and its numbers.

/** A table of one scene's cells, or nothing if there are no columns. `wording` names the field that labels a line. */
function numbersTable(columns, row, wording) {
  const lines = columns.map((column) => {
    const colour = column.isMarked && column.colourOf(row);
    const cell = column.cells[row];
    const name = element("th", { scope: "row", title: column.meaning }, column[wording]);
    return element("tr", {}, name, element("td", { className: cell ? "" : "empty" }, colour && swatch(colour), cell));
  });
  return lines.length > 0 && element("table", { className: "numbers" }, element("tbody", {}, ...lines));
}

/** What one analysis has on a scene: its words, its charts, its main results and its notes. */
function analysisBlock(scenes, row, analysis, { text, charts } = { charts: [] }) {
  const isShown = (column) => column.role === "main" || (column.role === "note" && column.cells[row]);
  const columns = scenes.columns.filter((column) => column.analysis === analysis && isShown(column));
  if (!text && !charts.length && !columns.length) return null;
  const heading = scenes.analyses.length > 1 && element("h4", {}, analysis);
  const reason = text && element("p", { className: "reason" }, text);
  return element("div", {}, heading, reason, ...charts.map(chartFigure), numbersTable(columns, row, "heading"));
}

async function detailsOf(scenes, row) {
  const name = scenes.names[row];
  const explanations = await scenes.explanations(row);
  const explanationBy = (analysis) => explanations?.find((each) => each.analysis === analysis);
  const elsewhere = "This page has only its numbers. For its picture and charts, run scenefit inspect.";
  const others = scenes.columns.slice(1).filter((column) => !column.analysis || column.role === "other");
  const parts = [
    element("h3", {}, name),
    scenes.picture(row, `Picture of ${name}`),
    !explanations && element("p", { className: "aside" }, elsewhere),
    ...scenes.analyses.map((analysis) => analysisBlock(scenes, row, analysis, explanationBy(analysis))),
    element("div", {}, element("h4", {}, "Other columns"), numbersTable(others, row, "title")),
  ];
  return parts.filter(Boolean);
}

/** The panel at the side of the page that shows the chosen scene. */
class Drawer {
  #dialog = byId("drawer");
  #row = -1;

  constructor(scenes, view, table) {
    this.scenes = scenes;
    const close = () => view.change({ scene: "", page: table.page });
    const step = (by) => () => {
      const row = this.listed[this.listed.indexOf(this.#row) + by];
      if (row !== undefined) view.change({ scene: scenes.names[row] });
    };
    byId("close").onclick = close;
    byId("previous-scene").onclick = step(-1);
    byId("next-scene").onclick = step(1);
    document.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !this.#dialog.open) return;
      event.preventDefault();
      close();
    });
    this.#dialog.oncancel = close;
  }

  /** Shows a row's scene, or closes if the row is -1. `listed` are the rows that the table lists. */
  async show(row, listed) {
    this.listed = listed;
    const place = listed.indexOf(row);
    byId("previous-scene").ariaDisabled = String(place <= 0);
    byId("next-scene").ariaDisabled = String(place === listed.length - 1);
    if (row === this.#row) return;
    this.#row = row;
    if (row < 0) return this.#dialog.close();
    const parts = await detailsOf(this.scenes, row);
    if (row !== this.#row) return; // Another was chosen meanwhile.
    byId("details").replaceChildren(...parts);
    if (this.#dialog.open) return;
    // Where it covers the page, the keyboard must stay inside it. Elsewhere the table stays in use beside it.
    if (matchMedia("(max-width: 50rem)").matches) this.#dialog.showModal();
    else this.#dialog.show();
  }
}
