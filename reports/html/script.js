// Adds sorting, filtering and copying to a page that is complete without them. It only ever reads and sets text.
"use strict";

const collator = new Intl.Collator("en", { numeric: true });

// A cell's own text, without the command that may be folded into it.
function textOf(cell) {
  return (cell.querySelector("summary") ?? cell).textContent.trim();
}

// Amounts can have more digits than a float holds, so they are compared as integers.
function exact(text) {
  const parts = /^(-?[\d,]*\d)(?:\.(\d+))?$/.exec(text);
  return parts && BigInt(parts[1].replaceAll(",", "") + (parts[2] ?? "").padEnd(40, "0").slice(0, 40));
}

function sortBy(table, header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[header.cellIndex];
    return { row, text: textOf(cell), number: exact(cell.dataset.order ?? textOf(cell)) };
  });
  rows.sort((a, b) => {
    // What is no number goes last, in both directions.
    if ((a.number === null) !== (b.number === null)) return a.number === null ? 1 : -1;
    return sign * (a.number === null ? collator.compare(a.text, b.text) : Number(a.number - b.number));
  });
  table.tBodies[0].append(...rows.map(({ row }) => row));
}

// <table data-sortable> sorts by any heading that has text. A cell's data-order stands in for its text.
for (const table of document.querySelectorAll("table[data-sortable]")) {
  for (const header of table.tHead.rows[0].cells) {
    if (!header.textContent) continue;
    const button = document.createElement("button");
    button.textContent = header.textContent;
    button.addEventListener("click", () => sortBy(table, header));
    header.replaceChildren(button);
  }
}

// <div data-filters="ID" hidden> holds an input for words, a select of row classes and an output for the count.
for (const filters of document.querySelectorAll("[data-filters]")) {
  const rows = Array.from(document.getElementById(filters.dataset.filters).tBodies[0].rows, (row) => ({
    row,
    text: Array.from(row.cells, (cell) => (cell.querySelector("button") ? "" : textOf(cell))).join(" ").toLowerCase(),
  }));
  const apply = () => {
    const words = filters.querySelector("input").value.toLowerCase().split(/\s+/);
    const wanted = filters.querySelector("select").value;
    let shown = 0;
    for (const { row, text } of rows) {
      const matches = words.every((word) => text.includes(word) || text.replaceAll(",", "").includes(word));
      row.hidden = !matches || (wanted !== "" && !row.classList.contains(wanted));
      if (!row.hidden) shown++;
    }
    filters.querySelector("output").textContent = shown < rows.length ? `${shown} of ${rows.length} rows match` : "";
  };
  filters.addEventListener("input", apply);
  filters.hidden = false;
}

// <button data-copy hidden> copies the .command of its row, or shows it selected where the clipboard is closed.
for (const button of document.querySelectorAll("button[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const command = button.closest("tr").querySelector(".command");
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    } catch {
      command.closest("details").open = true;
      getSelection().selectAllChildren(command);
    }
  });
}
