
// Links source lines and their instructions, and shows the first variant beside one of the others.
function link(view) {
  const panes = [...view.querySelectorAll(".pane.sass")];
  const chooser = view.querySelector("select");

  function choose(line, origin) {
    for (const listing of view.querySelectorAll(".listing")) {
      let first = null;
      for (const item of listing.querySelectorAll("[data-line]")) {
        const isChosen = item.dataset.line === line;
        if (item.matches("button")) {
          item.setAttribute("aria-pressed", isChosen);
        } else {
          item.classList.toggle("chosen", isChosen);
        }
        first ??= isChosen ? item : null;
      }
      if (first && !listing.contains(origin)) {
        listing.scrollTop = first.offsetTop - listing.clientHeight / 4;
      }
    }
  }

  function showChosen() {
    const shown = [0, Number(chooser.value)];
    panes.forEach((pane, index) => (pane.hidden = !shown.includes(index)));
    for (const counts of view.querySelectorAll("[data-counts]")) {
      const all = counts.dataset.counts.split(" ");
      counts.textContent = shown.map((index) => all[index]).join(" | ");
    }
  }

  view.addEventListener("click", ({ target }) => {
    const item = target.closest("[data-line]");
    if (item) {
      choose(item.dataset.line, item);
    }
  });
  if (chooser) {
    chooser.addEventListener("change", showChosen);
    view.querySelector(".tools").hidden = false;
    showChosen();
  }
}

document.querySelectorAll(".code").forEach(link);
