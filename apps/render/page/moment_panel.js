// The pinned moment: its frame, and who held what.

const flowsListed = 4;
const piecesListed = 300;

/**
 * A failure or a peak goes by the frame that the device was working on, as on its button and in the tables.
 * @param {Run} run @param {Moment} moment @param {State} state
 */
function summaryLines(run, moment, state) {
  const { flows, resources, shortages } = run.data;
  const failure = run.failureAt(moment);
  const number = (failure ?? run.landmarksAt(moment)[0] ?? state).frame;
  const frame = moment.still ? undefined : run.frame(number, state.time);
  const lines = [element("h3", {}, [titleOf(moment, { ...state, frame: number })])];
  if (frame) {
    lines.push(
      element("p", {}, [[flows[frame.flow], frame.length && plural(frame.length, "byte")].filter(Boolean).join(", ")]),
    );
    lines.push(element("p", { class: "comment" }, [`On arrival: ${run.commentOn(frame)}`]));
  }
  if (failure) {
    const text = `Failure in ${resources[failure.resource].name} (${shortages[failure.index]}), for frame ${number}`;
    lines.push(element("p", { class: "failure" }, [text]));
  }
  if (number < state.frame) {
    const text = `The device had got no further than this frame, though those up to ${state.frame} had arrived.`;
    lines.push(element("p", { class: "backlog" }, [text]));
  }
  return lines;
}

/** @param {View} view @param {Block[]} blocks @param {number} now */
function holderRows(view, blocks, now) {
  /** @param {string} kind @param {Node | string} name @param {number} amount @param {number} since */
  const row = (kind, name, amount, since) =>
    element("tr", { class: kind }, [
      element("td", {}, [name]),
      element("td", { class: "r" }, [`${amount}`]),
      element("td", { class: "r age", title: "The age of the oldest" }, [formatTime(now - since)]),
    ]);
  return sharesOf(blocks, "holder").flatMap((share) => {
    const flows = sharesOf(share.blocks, "flow").filter(({ key }) => key !== 0);
    const rows = flows
      .slice(0, flowsListed)
      .map(({ key, amount, since }) => row("flow", pickButton(view, { field: "flow", key }), amount, since));
    const rest = flows.slice(flowsListed).flatMap((flow) => flow.blocks);
    const oldest = rest.reduce((least, block) => Math.min(least, block.since), now);
    if (rest.length !== 0)
      rows.push(row("flow", plural(flows.length - flowsListed, "more flow"), totalOf(rest), oldest));
    return [row("holder", pickButton(view, { field: "holder", key: share.key }), share.amount, share.since), ...rows];
  });
}

/** @param {Piece[]} pieces @param {number} header */
function pieceList(pieces, header) {
  const rows = pieces
    .slice(0, piecesListed)
    .map((piece) =>
      element("tr", {}, [
        element("td", { class: "r" }, [`${piece.begin}`]),
        element("td", { class: "r" }, [`${roomIn(piece, header)}`]),
        element("td", {}, [piece.name]),
      ]),
    );
  const heading = element(
    "tr",
    {},
    ["at", "room", "holder"].map((text, i) => element("th", { class: i < 2 ? "r" : "l" }, [text])),
  );
  const title = pieces.length > piecesListed ? `The first ${piecesListed} blocks and holes` : "Blocks and holes";
  return element("details", {}, [element("summary", {}, [title]), element("table", {}, [heading, ...rows])]);
}

/** @param {View} view @param {Block[]} blocks */
function heapLayout(view, blocks) {
  const { heap, holders, flows } = view.run.data;
  if (!heap) return [];
  const pieces = blocks
    .map((block) => ({
      begin: block.index - heap.header,
      size: block.amount,
      name: [holders[block.holder].name, `frame ${block.origin}`, flows[block.flow]].filter(Boolean).join(", "),
      colour: view.standsOut(block) ? colourOf(block.holder) : "var(--dim)",
    }))
    .sort((a, b) => a.begin - b.begin);
  const holes = holesBetween(pieces, heap.begin, heap.end);
  // Only first fit takes whatever a gap has room for. What other heaps would take is known where it was measured.
  const widest = holes.reduce((most, hole) => Math.max(most, roomIn(hole, heap.header)), 0);
  const measured = view.run.landmarksAt(view.pinned).find((each) => each.largestHole !== undefined);
  const largest = measured?.largestHole ?? (heap.isFirstFit ? widest : undefined);
  return [
    heapStrip(pieces, heap),
    element("p", { class: "holes" }, [
      `${plural(pieces.length, "block")} and ${plural(holes.length, "hole")}.`,
      largest === undefined ? "" : ` The largest hole takes ${largest}.`,
    ]),
    pieceList(
      [...pieces, ...holes].sort((a, b) => a.begin - b.begin),
      heap.header,
    ),
  ];
}

/** @param {View} view @param {State} state @param {number} resource */
function resourcePart(view, state, resource) {
  const { run } = view;
  const { name } = run.data.resources[resource];
  const blocks = state.blocks.filter((block) => block.resource === resource);
  if (blocks.length === 0 && resource !== heapResource && resource !== poolResource) return [];
  const heading = element("h4", {}, [`${name}: ${run.usage(resource, totalOf(blocks))}`]);
  const part = element("div", { "data-resource": name }, [
    heading,
    element("table", {}, holderRows(view, blocks, state.time)),
  ]);
  if (resource !== heapResource) return [part];
  if (state.grouped.includes(resource))
    part.append(element("p", {}, ["It had too many blocks for their addresses to be kept here."]));
  else part.append(...heapLayout(view, blocks));
  return [part];
}

/** @param {View} view @param {number[]} order Of the resources. */
function momentPanel(view, order) {
  const summary = element("div", { "aria-live": "polite" });
  const parts = element("div");
  const update = () => {
    const state = view.run.stateAt(view.pinned);
    const focused = parts.contains(document.activeElement) && document.activeElement?.getAttribute("data-pick");
    summary.replaceChildren(...summaryLines(view.run, view.pinned, state));
    parts.replaceChildren(...order.flatMap((resource) => resourcePart(view, state, resource)));
    // The keys work only while the focus is within the charts or this panel.
    if (focused)
      ([...parts.querySelectorAll("button")].find((each) => each.dataset.pick === focused) ?? panel).focus({
        preventScroll: true,
      });
  };
  const panel = element("aside", { class: "moment", tabindex: -1, "aria-label": "The pinned moment" }, [
    summary,
    parts,
  ]);
  for (const change of ["pin", "pick"]) view.addEventListener(change, update);
  return panel;
}
