"use strict";
const FIRST_ROWS = 20; // as in page.css
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

function action(label, act) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", className: "action", textContent: label });
  button.addEventListener("click", () => act(button));
  return button;
}

// A shape counts as its cells, and a bound as its number.
function amount(text) {
  return text.replace(/[,<]/g, "").split("\u00d7").reduce((product, part) => product * part, 1);
}

// A missing value goes last in either direction.
function sortBy(head) {
  const body = head.closest("table").tBodies[0];
  const isText = head.classList.contains("text");
  const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const entries = Array.from(body.rows, (row) => {
    const text = row.cells[head.cellIndex].textContent.trim();
    const key = isText ? text : amount(text);
    return { row, key, missing: text === "\u2013" || Number.isNaN(key) };
  });
  const compare = isText ? byText : (a, b) => a - b;
  entries.sort((a, b) => a.missing - b.missing || sign * compare(a.key, b.key) || 0);
  body.replaceChildren();
  for (const { row } of entries) body.append(row);
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

// One name to a line. Where the clipboard is closed to the page, the names are selected.
async function copy(names, button) {
  try {
    await navigator.clipboard.writeText(names.textContent.replaceAll(",\n", "\n"));
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(names);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const head of document.querySelectorAll("thead th")) {
  head.addEventListener("click", () => sortBy(head));
}
for (const box of document.querySelectorAll(".table")) {
  const count = box.querySelector("tbody").rows.length;
  if (count <= FIRST_ROWS) continue;
  box.classList.add("clipped");
  box.after(
    action(`Show all ${count.toLocaleString("en")} rows`, (button) => {
      box.classList.remove("clipped");
      button.remove();
    }),
  );
}
for (const names of document.querySelectorAll(".names.whole")) {
  const cell = document.createElement("dd");
  cell.append(action("Copy", (button) => copy(names, button)));
  names.after(cell);
}
