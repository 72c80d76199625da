// The pinned moment: its frame, and who held what.

const flowsListed = 4;
const piecesListed = 300;

/** @param {Run} run @param {Moment} moment @param {State} state */
function frameLines(run, moment, state) {
  const { flows, resources, shortages } = run.data;
  const frame = moment.still ? undefined : run.frame(state.frame);
  const failure = run.failures[countBefore(run.failures, (each) => each.serial < (moment.serial ?? Infinity))];
  const lines = [];
  if (frame) {
    lines.push(
      element("p", {}, [[flows[frame.flow], frame.length && plural(frame.length, "byte")].filter(Boolean).join(", ")]),
    );
    lines.push(element("p", { class: "comment" }, [`On arrival: ${run.commentOn(frame)}`]));
  }
  if (failure && failure.serial === moment.serial) {
    const text = `Failure in ${resources[failure.resource].name} (${shortages[failure.index]}), for frame ${failure.frame}`;
    lines.push(element("p", { class: "failure" }, [text]));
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

/** @param {Piece[]} pieces */
function pieceList(pieces) {
  const rows = pieces
    .slice(0, piecesListed)
    .map(({ begin, size, name }) =>
      element("tr", {}, [
        element("td", { class: "r" }, [`${begin}`]),
        element("td", { class: "r" }, [`${size}`]),
        element("td", {}, [name]),
      ]),
    );
  const heading = element(
    "tr",
    {},
    ["at", "bytes", "holder"].map((text, i) => element("th", { class: i < 2 ? "r" : "l" }, [text])),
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
  const largest = holes.reduce((most, hole) => Math.max(most, hole.size - heap.header), 0);
  return [
    heapStrip(pieces, heap.begin, heap.end),
    element("p", { class: "holes" }, [
      `${plural(pieces.length, "block")} and ${plural(holes.length, "hole")}. The largest hole takes ${largest}.`,
    ]),
    pieceList([...pieces, ...holes].sort((a, b) => a.begin - b.begin)),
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
    summary.replaceChildren(
      element("h3", {}, [titleOf(view.pinned, state)]),
      ...frameLines(view.run, view.pinned, state),
    );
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
