// The scatter plot of any two statistics. It shows the picture under the pointer, and fades what the table leaves out.

const REACH = 14; // In pixels, how far the pointer may be from a point that it picks.
const NO_COLOURING = "(none)";
const WIDEST_LINEAR = 1.7; // In decades.
const MOST_KEYS = 24;
const FADED = "#e2e2e2";

/** The lowest and highest of a column's values, or of their logarithms. */
function extentOf(column, log) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of column.numbers) {
    const position = log ? Math.log10(value) : value;
    if (Number.isFinite(position)) [low, high] = [Math.min(low, position), Math.max(high, position)];
  }
  return low <= high ? [low, high] : [0, 1];
}

/** An axis that shows all of a column's values. Unless `setting` says yes or no, it is in logs if they span decades. */
function axisFor(column, setting) {
  const [lowestLog, highestLog] = extentOf(column, true);
  const log = setting ? setting === "yes" : Boolean(column.isPositive) && highestLog - lowestLog > WIDEST_LINEAR;
  const [low, high] = extentOf(column, log);
  const margin = 0.05 * (high - low || Math.abs(high) || 1);
  return { label: column.title, log, low: low - margin, high: high + margin };
}

class Scatter {
  #root = byId("scatter");
  #part = (selector) => this.#root.querySelector(selector);
  #canvas = this.#part("canvas");
  #dragFrom = null;

  constructor(scenes, view) {
    Object.assign(this, { scenes, view });
    const { order } = scenes;
    const numeric = scenes.columns.filter((column) => column.isNumeric);
    const main = numeric.filter((column) => column.role === "main");
    const colourings = scenes.columns.filter((column) => column.colours.size);
    const time = scenes.column("film") && numeric.find((column) => column.name === "time");
    const [x, y] = time || main.length < 2 ? [time || order, main[0] ?? numeric[0]] : main;

    this.choices = { x: [...numeric, order], y: numeric, colour: colourings };
    this.defaults = { x, y, colour: time ? scenes.column("film") : colourings.find((each) => each.colours.size > 1) };
    for (const [id, columns] of Object.entries(this.choices)) {
      byId(id).append(...columns.map((column) => new Option(column.title, column.name)));
      byId(id).onchange = ({ target }) => view.change({ [id]: target.value });
    }
    byId("colour").append(new Option("none", NO_COLOURING));
    byId("colour").parentElement.hidden = !colourings.length;
    for (const id of ["logX", "logY"]) {
      byId(id).onchange = ({ target }) => view.change({ [id]: target.checked ? "yes" : "no" });
    }

    this.#canvas.onpointerdown = (event) => this.#press(event);
    this.#canvas.onpointermove = (event) => this.#move(event);
    this.#canvas.onpointerup = (event) => this.#release(event);
    this.#canvas.onpointercancel = this.#canvas.onpointerleave = () => this.#reset();
    new ResizeObserver(() => this.listed && this.show(this.listed, this.chosen)).observe(this.#canvas);
  }

  /** Draws all scenes, with the `listed` rows in colour and a ring around the `chosen` one. */
  show(listed, chosen) {
    const [x, y, colouring] = ["x", "y", "colour"].map((id) => this.#selected(id));
    Object.assign(this, { listed, chosen });
    this.#root.hidden = !y;
    if (!y || !this.#canvas.clientWidth) return;
    const axes = new Axes(this.#canvas, axisFor(x, this.view.get("logX")), axisFor(y, this.view.get("logY")));
    byId("logX").checked = axes.x.log;
    byId("logY").checked = axes.y.log;
    Object.assign(this, { x, y, axes, xs: x.numbers.map(axes.pixelX), ys: y.numbers.map(axes.pixelY) });

    const all = [...this.scenes.names.keys()];
    if (listed.length < all.length) this.#drawPoints(all, () => FADED);
    this.#drawPoints(listed, (row) => colouring?.colourOf(row) ?? NO_COLOUR);
    this.point(-1);
    this.#showLegend(colouring);

    const missing = listed.filter((row) => !this.#isDrawn(row)).length;
    const why = axes.x.log || axes.y.log ? "an empty cell, or no logarithm" : "an empty cell";
    this.#part(".not-drawn").textContent = missing ? `Not drawn: ${countOf(missing, "scene")} with ${why}.` : "";
    this.#canvas.ariaLabel = `${y.title} against ${x.title}. The table below has the same scenes.`;
  }

  /** Puts a ring around a row's point or, given -1, around the chosen scene's. */
  point(row) {
    const ringed = row >= 0 ? row : this.chosen;
    const marker = this.#part(".marker");
    marker.hidden = !this.xs || !this.#isDrawn(ringed);
    if (!marker.hidden) Object.assign(marker.style, { left: `${this.xs[ringed]}px`, top: `${this.ys[ringed]}px` });
  }

  #isDrawn(row) {
    return Number.isFinite(this.xs[row] + this.ys[row]);
  }

  /** The column that one of the lists is set to. */
  #selected(id) {
    const name = this.view.get(id);
    const column =
      name === NO_COLOURING ? null : (this.choices[id].find((each) => each.name === name) ?? this.defaults[id]);
    byId(id).value = column?.name ?? NO_COLOURING;
    return column;
  }

  #drawPoints(rows, colourOf) {
    const radius = Math.min(4.5, Math.max(1.2, 14 / rows.length ** 0.22)); // Smaller as they get more crowded.
    const { pen } = this.axes;
    pen.globalAlpha = 0.75;
    // Rows are in order of name. Taken in that order, the last group would hide all the others.
    const passes = 16;
    for (let pass = 0; pass < passes; pass++) {
      for (let at = pass; at < rows.length; at += passes) {
        pen.fillStyle = colourOf(rows[at]);
        this.axes.dot(this.xs[rows[at]], this.ys[rows[at]], radius);
      }
    }
  }

  #showLegend(column) {
    const legend = this.#part(".legend");
    const setting = FILTER_PREFIX + column?.name;
    if (column !== this.inLegend) {
      const keys = [...(column?.colours ?? [])].map(([level, colour]) => {
        const onclick = () => this.view.change({ [setting]: this.view.get(setting) === level ? "" : level, page: "" });
        return element("button", { onclick, value: level }, swatch(colour), level);
      });
      const more = keys.length > MOST_KEYS ? `and ${thousands(keys.length - MOST_KEYS)} more` : "";
      const empty = column?.cells.includes("") ? element("span", {}, swatch(NO_COLOUR), "empty") : "";
      legend.replaceChildren(...keys.slice(0, MOST_KEYS), more, empty);
      this.inLegend = column;
    }
    for (const key of legend.querySelectorAll("button")) key.ariaPressed = String(key.value === this.view.get(setting));
  }

  /** The listed row nearest to the pointer, or -1 if none is within reach. */
  #nearest({ offsetX, offsetY }) {
    let [nearest, least] = [-1, REACH ** 2];
    for (const row of this.listed) {
      const squared = (this.xs[row] - offsetX) ** 2 + (this.ys[row] - offsetY) ** 2;
      if (squared < least) [nearest, least] = [row, squared];
    }
    return nearest;
  }

  #showTip(row) {
    const tip = this.#part(".tip");
    tip.hidden = row < 0;
    this.#canvas.style.cursor = row < 0 ? "" : "pointer";
    this.point(row);
    if (row < 0) return;
    const values = [this.x, this.y].map((column) => element("div", {}, `${column.label}: ${column.cells[row]}`));
    tip.replaceChildren(this.scenes.picture(row) || "", element("b", {}, this.scenes.names[row]), ...values);
    // It opens towards the middle of the plot, where there is room.
    const { clientWidth, clientHeight } = this.#canvas;
    const left = this.xs[row] + (this.xs[row] < clientWidth / 2 ? REACH : -REACH - tip.offsetWidth);
    const top = Math.min(this.ys[row] - tip.offsetHeight / 2, clientHeight - tip.offsetHeight);
    Object.assign(tip.style, { left: `${Math.max(left, 0)}px`, top: `${Math.max(top, 0)}px` });
  }

  /** The box from where the pointer was pressed to where it is, or null if that was no more than a click. */
  #draggedBox({ offsetX, offsetY }) {
    if (!this.#dragFrom) return null;
    const [fromX, fromY] = this.#dragFrom;
    const [width, height] = [Math.abs(offsetX - fromX), Math.abs(offsetY - fromY)];
    return width + height < REACH
      ? null
      : { left: Math.min(fromX, offsetX), top: Math.min(fromY, offsetY), width, height };
  }

  #press(event) {
    if (event.button !== 0) return;
    this.#dragFrom = [event.offsetX, event.offsetY];
    this.#canvas.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const box = this.#draggedBox(event);
    this.#showTip(box ? -1 : this.#nearest(event));
    this.#part(".box").hidden = !box;
    for (const [side, pixels] of Object.entries(box ?? {})) this.#part(".box").style[side] = `${pixels}px`;
  }

  #release(event) {
    if (!this.#dragFrom) return;
    const [box, row] = [this.#draggedBox(event), this.#nearest(event)];
    this.#reset();
    if (box) this.#filterTo(box);
    else if (row >= 0) this.view.change({ scene: this.scenes.names[row] });
  }

  #filterTo({ left, top, width, height }) {
    const { valueX, valueY } = this.axes;
    const range = (...ends) => ends.map((end) => Number(end.toPrecision(4))).join("..");
    const changes = { [FILTER_PREFIX + this.y.name]: range(valueY(top + height), valueY(top)), page: "" };
    changes[FILTER_PREFIX + this.x.name] = range(valueX(left), valueX(left + width));
    this.view.change(changes);
  }

  #reset() {
    this.#dragFrom = null;
    this.#part(".box").hidden = true;
    this.#showTip(-1);
  }
}
