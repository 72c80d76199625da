// A heap from its first byte to its last: blocks, and the holes between them.

/**
 * @typedef {{begin: number, size: number, name: string, colour?: string}} Piece
 * @typedef {{kind: "layout", begin: number, end: number, header: number, pieces: Piece[],
 *            failure: {request: number, largestHole: number} | null}} LayoutFigure
 */

/**
 * @param {Piece[]} pieces In the order of their addresses.
 * @param {number} begin @param {number} end
 * @returns {Piece[]}
 */
function holesBetween(pieces, begin, end) {
  const holes = [];
  let at = begin;
  for (const piece of [...pieces, { begin: end, size: 0 }]) {
    const size = Math.min(piece.begin, end) - at;
    if (size > 0) holes.push({ begin: at, size, name: "hole" });
    at = piece.begin + piece.size;
  }
  return holes;
}

/** Sizes are given as requests are: without the header. @param {Piece} piece @param {number} header */
function roomIn(piece, header) {
  return Math.max(piece.size - header, 0);
}

/** @param {Piece[]} pieces @param {{begin: number, end: number, header: number}} heap */
function heapStrip(pieces, { begin, end, header }) {
  // In the model of lwIP nothing fails, so blocks may lie past the end.
  const last = pieces.reduce((most, piece) => Math.max(most, piece.begin + piece.size), end);
  /** @param {Piece} piece @param {string} kind */
  const draw = (piece, kind) => {
    const place = `left: ${(100 * (piece.begin - begin)) / (last - begin)}%; width: ${(100 * piece.size) / (last - begin)}%`;
    const style = piece.colour ? `${place}; background: ${piece.colour}` : place;
    const room = roomIn(piece, header);
    const label = piece.size < (last - begin) / 12 || piece.colour ? "" : kind === "hole" ? `${room} free` : piece.name;
    return element("span", { class: kind, style, "data-tip": `${piece.name}\n${room} bytes at ${piece.begin}` }, [
      label,
    ]);
  };
  const holes = holesBetween(pieces, begin, end);
  const description = `The heap: ${plural(pieces.length, "block")} and ${plural(holes.length, "hole")}`;
  return element("div", {}, [
    element("div", { class: "strip", role: "img", "aria-label": description }, [
      ...holes.map((hole) => draw(hole, "hole")),
      ...pieces.map((piece) => draw(piece, "block")),
    ]),
    element("div", { class: "scale" }, [element("span", {}, [`${begin}`]), element("span", {}, [`${last}`])]),
  ]);
}

/** @param {HTMLElement} figure @param {LayoutFigure} layout */
function drawLayout(figure, { begin, end, header, pieces, failure }) {
  figure.append(heapStrip(pieces, { begin, end, header }));
  /** @param {string} kind @param {string} label @param {number} size */
  const bar = (kind, label, size) =>
    element("div", { class: "request" }, [
      `${label} ${plural(size, "byte")}`,
      element("div", { class: kind, style: `width: ${Math.min((100 * size) / (end - begin), 100)}%` }),
    ]);
  if (failure)
    figure.append(
      bar("asked", "The request was for", failure.request),
      bar("hole", "The largest hole took", failure.largestHole),
    );
}
