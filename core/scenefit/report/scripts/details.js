// One scene in detail: its picture, why it got its class, its charts and its numbers.

function numbersTable(columns, row) {
  const lines = columns.map((column) => {
    const colour = column.isMarked && column.colourOf(row);
    const cell = column.cells[row];
    const name = element("th", { scope: "row", title: column.meaning }, column.title);
    return element("tr", {}, name, element("td", { className: cell ? "" : "empty" }, colour && swatch(colour), cell));
  });
  return element("table", { className: "numbers" }, element("tbody", {}, ...lines));
}

function explanationBlock({ analysis, text, charts }, withName) {
  const heading = withName && element("h4", {}, analysis);
  const reason = text && element("p", { className: "reason" }, text);
  return element("div", { className: "explanation" }, heading, reason, ...charts.map(chartFigure));
}

async function detailsOf(scenes, row) {
  const name = scenes.names[row];
  const explanations = await scenes.explanations(row);
  const withNames = scenes.severalAnalyses || explanations?.length > 1;
  const command = element("code", {}, "scenefit inspect DIR SCENE");
  const blocks = explanations?.map((explanation) => explanationBlock(explanation, withNames)) ?? [
    element("p", { className: "aside" }, "This page has only its numbers. For its picture and charts, run ", command),
  ];
  const withRole = (...roles) => scenes.columns.filter((column) => roles.includes(column.role));
  const notes = withRole("note").filter((column) => column.cells[row]);
  const others = numbersTable([...notes, ...withRole("user", "other")], row);
  const numbers = element("div", {}, element("h4", {}, "Main results"), numbersTable(withRole("main"), row));
  const parts = [
    element("h3", {}, name),
    scenes.picture(row, `Picture of ${name}`),
    ...blocks.slice(0, 1),
    numbers,
    ...blocks.slice(1),
    element("div", {}, element("h4", {}, "Other columns"), others),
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
