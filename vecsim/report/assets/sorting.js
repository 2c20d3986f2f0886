// A click on a heading sorts its table. Missing values stay last in both directions.

const alphabet = new Intl.Collator(undefined, { numeric: true });

function compare(a, b, direction) {
  if (!("key" in a.dataset)) return direction * alphabet.compare(a.textContent, b.textContent);
  const [x, y] = [Number(a.dataset.key), Number(b.dataset.key)];
  return Number.isNaN(x) - Number.isNaN(y) || direction * (x - y) || 0;
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => {
    const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const [body, column] = [heading.closest("table").tBodies[0], heading.cellIndex];
    body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column], direction)));
  });
}
