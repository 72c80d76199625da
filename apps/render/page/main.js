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
  const noticeTime = 2000;
  let reset = 0;
  const copyLines = async () => {
    try {
      await navigator.clipboard.writeText(lines.textContent?.trimEnd() ?? "");
      copy.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP may not use the clipboard.
      getSelection()?.selectAllChildren(lines);
      copy.textContent = "Selected: now copy it";
    }
    clearTimeout(reset);
    reset = setTimeout(() => (copy.textContent = "Copy"), noticeTime);
  };
  const copy = button(["Copy"], copyLines, { "aria-live": "polite" });
  const row = element("div", { class: "pasteable" });
  lines.replaceWith(row);
  row.append(lines, copy);
}

document.querySelectorAll("figure").forEach(drawFigure);
document.querySelectorAll("pre.paste").forEach(addCopyButton);
