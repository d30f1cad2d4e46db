// Prints the whole page: every fold opened, and every listed row and column of the table.

const LETTERS_A_LINE = 125; // About what fits across a sheet of A4 or Letter, in the table's small print.
const MOST_PRINTED_CELLS = 250_000; // Some hundreds of sheets. Far more would hang the browser.

/** About how many letters wide a column prints. Headings and long cells wrap. */
function printedWidth(column, rows) {
  const longest = rows.reduce((most, row) => Math.max(most, column.cells[row].length), 0);
  return Math.min(Math.max(longest, 9), 40) + 3;
}

/** Splits columns into runs that each fit across a sheet, beside the names. */
function columnsBySheet([names, ...others], rows) {
  const sheets = [[names]];
  const room = LETTERS_A_LINE - printedWidth(names, rows);
  let used = 0;
  for (const column of others) {
    const width = printedWidth(column, rows);
    if (used + width > room) {
      sheets.push([names]);
      used = 0;
    }
    sheets.at(-1).push(column);
    used += width;
  }
  return sheets;
}

function printedTables({ columns, listed, scenes }) {
  const rows = listed.slice(0, MOST_PRINTED_CELLS / columns.length);
  const tables = columnsBySheet(columns, rows).map((sheet) => {
    const headings = sheet.map((column) => element("th", { className: alignment(column) }, ...headingOf(column)));
    const body = element("tbody");
    for (const row of rows) body.append(element("tr", {}, ...sheet.map((column) => tableCell(column, row))));
    return element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  });
  const all = countOf(scenes.names.length, "scene");
  const filtered =
    listed.length < scenes.names.length ? `${thousands(listed.length)} of ${all} pass the filters. ` : "";
  const cut = rows.length < listed.length ? `Only the first ${thousands(rows.length)} are printed.` : "";
  return [element("p", {}, filtered + cut), ...tables];
}

/** `table` is the SceneTable, if the page has one. */
function preparePrinting(table) {
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details:not([open])")];
    for (const fold of opened) fold.open = true;
    if (table) byId("printed-table").replaceChildren(...printedTables(table));
  });
  addEventListener("afterprint", () => {
    for (const fold of opened) fold.open = false;
    if (table) byId("printed-table").replaceChildren();
  });
}
