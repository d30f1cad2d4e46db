// Which scenes the table lists, and in what order.

const EMPTY = "–";
const NUMBER = String.raw`[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const RANGE = new RegExp(String.raw`^(${NUMBER})(?:\.\.|to|–)(${NUMBER})$`);
const COMPARISON = new RegExp(`^([<>]?)(=?)(${NUMBER})$`);

/** Reads a filter such as >1, <=0.5, 1..2 or 3 into a test of a number. It is null if the text is none of those. */
function numberTest(text) {
  const plain = text.toLowerCase().replace(/\s/g, "").replaceAll("−", "-").replace("≤", "<=").replace("≥", ">=");
  const range = plain.match(RANGE);
  if (range) {
    const [low, high] = [Number(range[1]), Number(range[2])].sort((a, b) => a - b);
    return (value) => value >= low && value <= high;
  }
  const comparison = plain.match(COMPARISON);
  if (!comparison) return null;
  const [, sign, equals, digits] = comparison;
  const bound = Number(digits);
  const mayEqual = Boolean(equals) || !sign;
  return (value) => (value === bound && mayEqual) || (sign === "<" && value < bound) || (sign === ">" && value > bound);
}

const wordsOf = (text) => folded(text).split(/\s+/).filter(Boolean);

/** A test of a row by one column's filter. A filter that cannot be read passes all. */
function columnTest(column, filter) {
  if (filter === EMPTY) return (row) => !column.cells[row];
  if (column.isNumeric) {
    const test = numberTest(filter);
    return (row) => !test || test(column.numbers[row]);
  }
  if (column.levels.length || column.colours.has(filter)) return (row) => isWithin(column.cells[row], filter);
  const words = wordsOf(filter);
  return (row) => words.every((word) => column.folded[row].includes(word));
}

/** A test of a row by one word of the search. It looks in names, groups and classes, but not in notes on them. */
function wordTest(columns, word) {
  const searched = columns.filter((column) => !column.isNumeric && ["name", "main", "user"].includes(column.role));
  const tests = searched.map((column) => {
    // A word that is the name of a class means that class, and no other whose name contains it.
    const isLevel = column.analysis && column.levels.some((level) => folded(level) === word);
    return (row) => (isLevel ? column.folded[row] === word : column.folded[row].includes(word));
  });
  return (row) => tests.some((test) => test(row));
}

/** Sorts rows by a column, with empty cells last in either direction. */
function sortRows(rows, column, descending) {
  const sign = descending ? -1 : 1;
  const { cells } = column;
  const collator = new Intl.Collator("en", { numeric: true });
  const numbers = column.isNumeric && column.numbers;
  const compare = (a, b) =>
    numbers ? (numbers[a] > numbers[b]) - (numbers[a] < numbers[b]) : collator.compare(cells[a], cells[b]);
  return rows.sort((a, b) => !cells[a] - !cells[b] || sign * compare(a, b));
}

/** The rows that pass a view's search and filters, in its order. */
function listedRows(scenes, view) {
  const filters = view.filters.filter(([name]) => scenes.column(name));
  const tests = [
    ...filters.map(([name, filter]) => columnTest(scenes.column(name), filter)),
    ...wordsOf(view.get("search")).map((word) => wordTest(scenes.columns, word)),
  ];
  const rows = [...scenes.names.keys()].filter((row) => tests.every((test) => test(row)));
  const sortedBy = scenes.column(view.get("sort"));
  return sortedBy ? sortRows(rows, sortedBy, view.get("descending")) : rows;
}
