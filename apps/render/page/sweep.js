// The figures of a sweep: a curve for one setting, and a grid for two.

/**
 * @typedef {{place: number[], value: number, verdict: string, tip: string}} SweepPoint
 * @typedef {{kind: "curve" | "grid", title: string, best: number | null, points: SweepPoint[],
 *            axes: {name: string, values: string[], numbers: number[]}[]}} SweepFigure
 */

const curveFrame = { left: 48, right: 24, top: 22, bottom: 200, height: 226 };

/** @param {SweepPoint[]} points @param {Record<string, string>} meanings By verdict. */
function verdictLegend(points, meanings) {
  const shown = Object.entries(meanings).filter(([verdict]) => points.some((point) => point.verdict === verdict));
  const keys = shown.map(([verdict, text]) =>
    element("span", {}, [element("i", { class: `swatch is-${verdict}` }), text]),
  );
  return element("div", { class: "legend" }, keys);
}

/** @param {number} x @param {number} y @param {string} anchor @param {string} text */
function svgLabel(x, y, anchor, text) {
  return svgElement("text", { x, y, "text-anchor": anchor }, [text]);
}

/** @param {SweepFigure} sweep @param {number} width */
function curveShapes({ axes: [axis], points, best }, width) {
  const { left, right, top, bottom } = curveFrame;
  const highest = points.reduce((most, point) => Math.max(most, point.value), 0) || 1;
  const span = axis.numbers[points.length - 1] - axis.numbers[0];
  const xs = points.map((_, i) => left + ((width - left - right) * (axis.numbers[i] - axis.numbers[0])) / span);
  const y = (/** @type {number} */ value) => bottom - ((bottom - top) * value) / highest;
  const isWhole = points.every((point) => Number.isInteger(point.value));
  /** @type {SVGElement[]} */
  const shapes = ticks(0, highest, 5, isWhole ? 1 : 1e-6).values.flatMap((value) => [
    svgElement("line", { class: "rule", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
    svgLabel(left - 8, y(value) + 4, "end", `${Number(value.toPrecision(6))}`),
  ]);
  let free = -Infinity;
  for (const [i, x] of xs.entries()) {
    if (x < free) continue;
    shapes.push(svgLabel(x, bottom + 20, "middle", axis.values[i]));
    free = x + 70;
  }
  // A point that is no evidence breaks the line.
  const joins = (/** @type {number} */ i) =>
    i > 0 && points[i].verdict !== "unknown" && points[i - 1].verdict !== "unknown";
  shapes.push(
    svgElement("path", {
      class: "curve",
      d: points.map((point, i) => `${joins(i) ? "L" : "M"}${xs[i]} ${y(point.value)}`).join(""),
    }),
  );
  if (best !== null) {
    const anchor = xs[best] > width / 2 ? "end" : "start";
    shapes.push(svgElement("line", { class: "best", x1: xs[best], x2: xs[best], y1: top - 4, y2: bottom }));
    shapes.push(svgLabel(xs[best], top - 9, anchor, `smallest lossless: ${axis.values[best]}`));
  }
  for (const [i, point] of points.entries()) {
    const [from, to] = [(xs[i] + (xs[i - 1] ?? left - 16)) / 2, (xs[i] + (xs[i + 1] ?? width)) / 2];
    shapes.push(
      svgElement("circle", {
        class: `is-${point.verdict}`,
        cx: xs[i],
        cy: y(point.value),
        r: clamp((to - from) / 2, 2, 4),
      }),
    );
    shapes.push(
      svgElement("rect", { x: from, y: top, width: to - from, height: bottom - top + 6, "data-tip": point.tip }),
    );
  }
  return shapes;
}

/**
 * Lets the arrow keys move through the tooltips within `container`.
 * @param {HTMLElement} container @param {number} columns
 */
function stepThroughTips(container, columns) {
  let at = -1;
  container.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step) return;
    event.preventDefault();
    const targets = container.querySelectorAll("[data-tip]");
    targets[at]?.classList.remove("current");
    at = clamp(at + step, 0, targets.length - 1);
    targets[at].classList.add("current");
    showTipOf(targets[at]);
  });
}

/** @param {HTMLElement} figure @param {SweepFigure} sweep */
function drawCurve(figure, sweep) {
  const svg = svgElement("svg", { height: curveFrame.height, width: "100%" });
  const plot = element("div", { tabindex: 0, role: "img", "aria-label": `${sweep.title}, by ${sweep.axes[0].name}` }, [
    svg,
  ]);
  figure.append(
    plot,
    verdictLegend(sweep.points, { enough: "nothing fails", short: "something fails", unknown: "cannot tell" }),
  );
  new ResizeObserver(() => svg.replaceChildren(svgElement("g", {}, curveShapes(sweep, plot.clientWidth)))).observe(
    plot,
  );
  stepThroughTips(plot, 0);
}

/** @param {SweepPoint | undefined} point @param {boolean} isBest @param {number} worst */
function gridCell(point, isBest, worst) {
  if (!point) return element("td");
  const text = { enough: isBest ? "✓ least RAM" : "✓", unknown: "?", pressed: "!" }[point.verdict] ?? `${point.value}`;
  const style = `--share: ${Math.round(12 + (43 * point.value) / worst)}%`;
  return element("td", { class: `is-${point.verdict}${isBest ? " best" : ""}`, style, "data-tip": point.tip }, [text]);
}

/** @param {HTMLElement} figure @param {SweepFigure} sweep */
function drawGrid(figure, { axes, points: all, best }) {
  // The cells count losses, and a failure need not cause one.
  const points = all.map((point) =>
    point.verdict === "short" && point.value === 0 ? { ...point, verdict: "pressed" } : point,
  );
  const isTurned = axes[1].values.length > axes[0].values.length;
  const [down, across] = isTurned ? [axes[1], axes[0]] : axes;
  const worst = points.reduce((most, point) => Math.max(most, point.value), 1);
  const rows = down.values.map((value, row) => {
    const cells = across.values.map((_, column) => {
      const index = isTurned ? column * down.values.length + row : row * across.values.length + column;
      return gridCell(points[index], index === best, worst);
    });
    return element("tr", {}, [element("th", { scope: "row" }, [value]), ...cells]);
  });
  const heading = [
    element("tr", {}, [element("td"), element("th", { colspan: across.values.length }, [across.name])]),
    element(
      "tr",
      {},
      [down.name, ...across.values].map((text) => element("th", { scope: "col" }, [text])),
    ),
  ];
  const scroller = element("div", { class: "grid", tabindex: 0 }, [element("table", {}, [...heading, ...rows])]);
  const meanings = {
    enough: "✓ nothing fails",
    pressed: "! something fails, but nothing is lost",
    short: "something fails, and the number is what was lost",
    unknown: "? cannot tell",
  };
  figure.append(verdictLegend(points, meanings), scroller);
  stepThroughTips(scroller, across.values.length);
}
