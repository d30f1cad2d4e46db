// Sorts, filters and pages the table of scenes. Only one page of rows is ever in the document.
(() => {
  const find = (selector) => document.querySelector(`#scenes ${selector}`);
  const heads = [...find("thead tr").children];
  const pageSize = find("tbody").rows.length;
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const byNumber = (a, b) => (a > b) - (a < b);

  async function unpack(head) {
    const bytes = Uint8Array.from(atob(head.dataset.cells), (letter) => letter.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }
  const loaded = Promise.all(heads.map(unpack)).then((columns) => {
    const order = [...columns[0].keys()];
    return { columns, order, shown: order, start: 0 };
  });

  function sort(table, head) {
    const cells = table.columns[heads.indexOf(head)];
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    const numeric = head.className === "number";
    const keys = numeric ? cells.map((cell) => Number(cell.replace("inf", "Infinity"))) : cells;
    const compare = numeric ? byNumber : byText;
    // Empty cells come last in either direction.
    table.order.sort((a, b) => !cells[a] - !cells[b] || sign * compare(keys[a], keys[b]));
    for (const other of heads) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    filter(table);
  }

  function filter(table) {
    const wanted = find("input").value.trim().toLowerCase();
    const texts = table.columns.filter((_, index) => heads[index].className === "text");
    table.shown = table.order.filter((row) => texts.some((cells) => cells[row].toLowerCase().includes(wanted)));
    table.start = 0;
  }

  function show({ columns, shown, start }) {
    const rows = shown.slice(start, start + pageSize);
    const body = find("tbody");
    body.replaceChildren();
    for (const row of rows) {
      const line = body.insertRow();
      heads.forEach((head, index) =>
        Object.assign(line.insertCell(), { className: head.className, textContent: columns[index][row] }),
      );
    }
    const [first, last, all] = [start + 1, start + rows.length, shown.length].map((n) => n.toLocaleString("en"));
    find("output").value = rows.length ? `${first}–${last} of ${all}` : "No scene matches";
    find("#previous").disabled = start === 0;
    find("#next").disabled = start + pageSize >= shown.length;
    find(".scroll").scrollTop = 0;
  }

  const then = (change) => () => loaded.then((table) => (change(table), show(table)));
  for (const head of heads) head.onclick = then((table) => sort(table, head));
  find("input").oninput = then(filter);
  find("#previous").onclick = then((table) => (table.start -= pageSize));
  find("#next").onclick = then((table) => (table.start += pageSize));
})();
