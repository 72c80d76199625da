// Draws each figure from the JSON inside it, and gives each block of lines to paste a button.

/** @param {HTMLElement} figure */
function drawFigure(figure) {
  /** @type {HistoryFigure | SweepFigure | LayoutFigure} */
  const data = JSON.parse(figure.textContent ?? "");
  figure.replaceChildren();
  if (data.kind === "history") drawExplorer(figure, data);
  else if (data.kind === "layout") drawLayout(figure, data);
  else if (data.kind === "grid") drawGrid(figure, data);
  else drawCurve(figure, data);
}

/** @param {Element} lines */
function addCopyButton(lines) {
  const copy = button(["Copy"], async () => {
    try {
      await navigator.clipboard.writeText(lines.textContent?.trimEnd() ?? "");
      copy.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP may not use the clipboard.
      getSelection()?.selectAllChildren(lines);
      copy.textContent = "Selected: press Ctrl-C";
    }
  });
  const row = element("div", { class: "pasteable" });
  lines.replaceWith(row);
  row.append(lines, copy);
}

document.querySelectorAll("figure").forEach(drawFigure);
document.querySelectorAll("pre.paste").forEach(addCopyButton);
