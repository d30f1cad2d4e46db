// A pair of axes on a canvas, for the scatter plot and for a scene's charts.
// An axis is {label, log, low, high}. On a logarithmic one, `low`, `high` and all positions are logarithms to base ten.

const INK = "#333";
const GRID_LINE = "#eee";
const NO_COLOUR = "#777777";
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** About `count` round numbers between two ends. */
function roundNumbers(low, high, count) {
  const rough = (high - low) / count;
  if (!(rough > 0 && rough < Infinity)) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.75 * rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** Writes 0.25 as it is, and 0.000002 as 2×10⁻⁶. */
function tickLabel(value) {
  const short = Number(value.toPrecision(10));
  if (short === 0 || (Math.abs(short) >= 1e-4 && Math.abs(short) < 1e5)) return String(short).replace("-", "−");
  const [digits, exponent] = short.toExponential().split("e");
  const raised = exponent
    .replace("+", "")
    .replace("-", "⁻")
    .replace(/\d/g, (digit) => SUPERSCRIPTS[digit]);
  return `${digits === "1" ? "" : `${digits.replace("-", "−")}×`}10${raised}`;
}

/** The values to mark along an axis. */
function tickValues({ log, low, high }, count) {
  if (!log) return roundNumbers(low, high, count);
  if (high - low < 1) return roundNumbers(10 ** low, 10 ** high, count).filter((value) => value > 0);
  if (high - low > 2.5)
    return roundNumbers(low, high, count)
      .filter(Number.isInteger)
      .map((power) => 10 ** power);
  // Over a decade or two, powers of ten alone are too few to read a scale from.
  const decades = [0, 1, 2, 3].map((above) => 10 ** (Math.floor(low) + above));
  const values = decades.flatMap((decade) => [decade, 2 * decade, 5 * decade]);
  return values.filter((value) => value >= 10 ** low && value <= 10 ** high);
}

class Axes {
  /** Clears a canvas and draws the axes. Whatever is then drawn with `pen` stays inside them. */
  constructor(canvas, x, y) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const density = Math.max(2, devicePixelRatio); // At least two, so that it prints well.
    [canvas.width, canvas.height] = [width * density, height * density];
    Object.assign(this, { x, y, left: 66, right: width - 14, top: 8, bottom: height - 42 });
    this.pen = canvas.getContext("2d");
    this.pen.scale(density, density);
    this.pen.font = "12px system-ui, sans-serif";
    this.#drawTicks();
    this.#drawLabels();
    this.pen.beginPath();
    this.pen.rect(this.left, this.top, this.right - this.left, this.bottom - this.top);
    this.pen.clip();
  }

  /** From a share of the way along an axis to a pixel. */
  across = (share) => this.left + share * (this.right - this.left);
  up = (share) => this.bottom - share * (this.bottom - this.top);

  /** From a value to a pixel. It is not finite if the axis has no place for the value. */
  pixelX = (value) => this.across(Axes.#share(this.x, value));
  pixelY = (value) => this.up(Axes.#share(this.y, value));

  /** From a pixel to a value. */
  valueX = (pixel) => Axes.#value(this.x, (pixel - this.left) / (this.right - this.left));
  valueY = (pixel) => Axes.#value(this.y, (this.bottom - pixel) / (this.bottom - this.top));

  dot(x, y, radius) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.pen.fill();
  }

  static #share({ log, low, high }, value) {
    return ((log ? Math.log10(value) : value) - low) / (high - low);
  }

  static #value({ log, low, high }, share) {
    const position = low + share * (high - low);
    return log ? 10 ** position : position;
  }

  #drawTicks() {
    const { pen, left, right, top, bottom } = this;
    const line = (colour, ...box) => Object.assign(pen, { fillStyle: colour }).fillRect(...box);
    const write = (value, textAlign, ...place) =>
      Object.assign(pen, { fillStyle: INK, textAlign }).fillText(tickLabel(value), ...place);
    for (const value of tickValues(this.x, Math.max(3, (right - left) / 90))) {
      line(GRID_LINE, this.pixelX(value), top, 1, bottom - top);
      write(value, "center", this.pixelX(value), bottom + 16);
    }
    for (const value of tickValues(this.y, Math.max(3, (bottom - top) / 50))) {
      line(GRID_LINE, left, this.pixelY(value), right - left, 1);
      write(value, "right", left - 6, this.pixelY(value) + 4);
    }
    line(INK, left - 1, top, 1, bottom - top + 1);
    line(INK, left, bottom, right - left, 1);
  }

  #drawLabels() {
    const { pen, left, right, top, bottom } = this;
    pen.textAlign = "center";
    pen.fillText(this.x.label, (left + right) / 2, bottom + 36, right - left);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText(this.y.label, -(top + bottom) / 2, 12, bottom - top);
    pen.restore();
  }
}
