"use strict";

// Only this many rows are in the document at once, until the reader asks for more.
const FIRST_ROWS = Number(document.body.dataset.firstRows);
const MORE_ROWS = 1000;
const collator = new Intl.Collator("en", { numeric: true });

// Figures sort by their value. Cells that have none follow them in either direction, by their text.
function comparer(column, direction) {
  return (one, other) => {
    const [left, right] = [one.values[column], other.values[column]];
    if (isNaN(left) && isNaN(right)) {
      return direction * collator.compare(one.texts[column], other.texts[column]);
    }
    return isNaN(left) - isNaN(right) || direction * (left - right);
  };
}

function enliven(frame) {
  const table = frame.querySelector("table");
  const filter = frame.querySelector("input");
  const more = frame.querySelector(".more");
  const original = [...table.querySelectorAll("tbody tr")].map((element) => {
    const cells = [...element.cells];
    const texts = cells.map((cell) => (cell.querySelector("details div") ?? cell).textContent);
    const values = cells.map((cell) => Number(cell.dataset.value));
    return { element, texts, values, words: texts.join(" ").toLowerCase() };
  });
  table.querySelector("tbody.rest")?.remove();
  let sorted = original;
  let limit = FIRST_ROWS;

  function show() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matching = sorted.filter((row) => words.every((word) => row.words.includes(word)));
    const shown = matching.slice(0, limit);
    const rows = document.createDocumentFragment();
    shown.forEach((row) => rows.append(row.element));
    table.tBodies[0].replaceChildren(rows);
    const left = matching.length - shown.length;
    more.hidden = left === 0;
    more.textContent = `Show ${Math.min(left, MORE_ROWS)} more`;
    const match = matching.length < original.length ? `${matching.length} of ` : "";
    const first = left > 0 ? `; the first ${shown.length} are shown` : "";
    frame.querySelector(".count").textContent =
      match || first ? `${match}${original.length} rows${first}` : "";
  }

  // A figure's first click puts the largest first. A third click restores the original order.
  function sortBy(heading) {
    const isFigure = heading.classList.contains("right");
    const turns = isFigure ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = turns[turns.indexOf(heading.getAttribute("aria-sort")) + 1];
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    sorted = [...original];
    if (order) {
      heading.setAttribute("aria-sort", order);
      sorted.sort(comparer(heading.cellIndex, order === "ascending" ? 1 : -1));
    }
    show();
  }

  function showUpTo(rows) {
    limit = rows;
    show();
  }

  table.tHead.addEventListener("click", ({ target }) => sortBy(target.closest("th")));
  filter.addEventListener("input", () => showUpTo(FIRST_ROWS));
  more.addEventListener("click", () => showUpTo(limit + MORE_ROWS));
  addEventListener("beforeprint", () => showUpTo(Infinity));
  addEventListener("afterprint", () => showUpTo(FIRST_ROWS));
  frame.querySelector(".tools").hidden = false;
  show();
}

document.querySelectorAll(".table.sortable").forEach(enliven);
