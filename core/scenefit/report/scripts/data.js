// Reads the data that the page holds: the table's columns, and the pictures and explanations of scenes.

function bytesOf(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** The reverse of `pack` in embedding.py. */
function unpack(block) {
  const gzipped = new Blob([bytesOf(block.textContent)]).stream();
  return new Response(gzipped.pipeThrough(new DecompressionStream("gzip"))).json();
}

/** Text as a search sees it: in lower case and without accents, however those were composed. */
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** Whether a cell has this value or, as a group, lies in this folder. */
const isWithin = (cell, level) => cell === level || cell.startsWith(`${level}/`);

/** One column of the table. Its fields are those of `TableColumn.as_data` in scene_table.py. */
class Column {
  #numbers;
  #folded;

  constructor(fields, withAnalysis) {
    Object.assign(this, fields);
    this.tag = withAnalysis ? this.analysis : "";
    this.heading = this.unit ? `${this.label} (${this.unit})` : this.label;
    this.title = this.tag ? `${this.tag}: ${this.heading}` : this.heading;
    this.colours = new Map(this.colours);
  }

  /** The cells as numbers, with NaN for an empty one. */
  get numbers() {
    return (this.#numbers ??= Float64Array.from(this.cells, (cell) => parseFloat(cell.replace("inf", "Infinity"))));
  }

  get folded() {
    return (this.#folded ??= this.cells.map(folded));
  }

  /** The colour of a scene's class or group, if it has one. */
  colourOf(row) {
    const cell = this.cells[row];
    return this.colours.get(cell) ?? this.colours.get(cell.split("/")[0]);
  }
}

/** All scenes. Each is known by its row, which is its place in the order of names. */
class Scenes {
  #chunks = new Map();

  static async load() {
    const blocks = [byId("packed-index"), ...document.querySelectorAll(".packed-column")];
    const [index, ...columns] = await Promise.all(blocks.map(unpack));
    return new Scenes(columns, index);
  }

  constructor(columns, index) {
    this.analyses = index.analyses;
    this.columns = columns.map((fields) => new Column(fields, this.analyses.length > 1));
    this.names = this.columns[0].cells;
    // It is in no table, but gives the scatter plot a second axis where there is only one statistic.
    const cells = this.names.map((_, row) => String(row + 1));
    this.order = new Column({ name: "(order)", label: "order by name", isNumeric: true, cells });
    this.placeInDetails = new Map(index.scenes.map((name, place) => [name, place]));
    this.scenesAChunk = index.scenesAChunk;
    this.pictures = byId("packed-pictures").textContent.split(" ");
  }

  column(name) {
    return [...this.columns, this.order].find((column) => column.name === name);
  }

  /** A scene's picture as a new element, if the page holds it. */
  picture(row, alt = "") {
    const src = this.pictures[this.placeInDetails.get(this.names[row])];
    return src && element("img", { src, alt });
  }

  /** What each analysis shows of a scene, or null if the page does not hold that. */
  async explanations(row) {
    const place = this.placeInDetails.get(this.names[row]);
    if (place === undefined) return null;
    const chunk = Math.floor(place / this.scenesAChunk);
    if (!this.#chunks.has(chunk)) this.#chunks.set(chunk, unpack(document.querySelectorAll(".packed-details")[chunk]));
    return (await this.#chunks.get(chunk))[place % this.scenesAChunk];
  }
}
