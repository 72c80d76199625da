// Elements, and numbers as text. Text only ever goes in as text nodes, so names from the user's files stay text.

/**
 * @template {Element} E
 * @param {E} node
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string | number>} [attributes]
 * @param {(Node | string)[]} [children]
 */
function element(tag, attributes = {}, children = []) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string | number>} [attributes]
 * @param {(Node | string)[]} [children]
 */
function svgElement(tag, attributes = {}, children = []) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {(Node | string)[]} children
 * @param {() => void} action
 * @param {Record<string, string | number>} [attributes]
 */
function button(children, action, attributes = {}) {
  const node = element("button", { type: "button", ...attributes }, children);
  node.addEventListener("click", action);
  return node;
}

/** @param {string} colour */
function swatch(colour) {
  return element("i", { class: "swatch", style: `background: ${colour}` });
}

/** @param {number} count @param {string} noun */
function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * @param {number} time In nanoseconds, as all times are.
 * @param {number} [resolution] What the last digit should show. By default there are three digits.
 */
function formatTime(time, resolution = time / 100) {
  if (time === 0) return "0";
  const [unit, name] = time >= 1e9 ? [1e9, "s"] : time >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  const decimals = clamp(-Math.floor(Math.log10(resolution / unit) + 1e-9), 0, 9);
  return `${(time / unit).toFixed(decimals)} ${name}`;
}

/**
 * Round values from `least` to `most`, at most about `count` of them.
 * @param {number} least @param {number} most @param {number} count @param {number} [smallestStep]
 */
function ticks(least, most, count, smallestStep = 1) {
  const rough = Math.max((most - least) / count, smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(least / step);
  const values = Array.from({ length: Math.floor(most / step) - first + 1 }, (_, i) => (first + i) * step);
  return { step, values };
}

/**
 * How many items at the start of a sorted list pass the test.
 * @template T
 * @param {T[]} items @param {(item: T) => boolean} isBefore
 */
function countBefore(items, isBefore) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}
