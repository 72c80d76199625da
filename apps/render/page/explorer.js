// Puts the charts of a run, their controls and the pinned moment together.

const jamsOffered = 5;

/** The leading resource, then those that failed, then pool and heap, then the rest. @param {HistoryFigure} data */
function orderOfResources({ resources, first }) {
  const rank = (/** @type {number} */ i) => (i === first ? 0 : resources[i].failures ? 1 : i <= poolResource ? 2 : 3);
  return [...resources.keys()].sort((a, b) => rank(a) - rank(b));
}

/** @param {HistoryFigure} data @param {number} resource */
function matters({ resources, first }, resource) {
  const { failures, peak, capacity } = resources[resource];
  const isBusy = resource <= poolResource ? peak > capacity / 10 : peak !== 0 && peak === capacity;
  return resource === first || failures !== 0 || isBusy;
}

/** Unfolds a resource's charts, and scrolls to them. @param {string} name */
function reveal(name) {
  const charts = document.querySelector(`.resource[data-resource="${name}"]`);
  charts?.setAttribute("open", "");
  charts?.querySelector(".occupancy")?.scrollIntoView({ block: "nearest" });
}

/** @param {View} view @param {Landmark} landmark */
function landmarkButton(view, landmark) {
  const { kind, resource, frame } = landmark;
  const subject = kind === "jam" ? "" : ` of ${view.run.data.resources[resource].name}`;
  const visit = () => {
    view.visit(view.run.momentOf(landmark));
    reveal(view.run.data.resources[resource].name);
  };
  return button([`${capitalised(kind)}${subject}, frame ${frame}`], visit, { class: kind === "peak" ? "" : "alarm" });
}

/** @param {View} view @param {Life} life */
function longestButton(view, life) {
  const length = life.until - life.since;
  return button([`Longest held, ${formatTime(length)}`], () => {
    view.show(life.since - length / 4, 1.5 * length);
    view.pin(view.run.momentAt(life.until - 1, life.resource));
  });
}

/** @param {View} view */
function troubleButtons(view) {
  const { landmarks } = view.run.data;
  const buttonsFor = (/** @type {string} */ kind) =>
    landmarks.filter((each) => each.kind === kind).map((each) => landmarkButton(view, each));
  const jams = buttonsFor("jam");
  const more = jams.splice(jamsOffered);
  const folded = more.length
    ? [element("details", {}, [element("summary", {}, [plural(more.length, "more jam")]), ...more])]
    : [];
  return element("div", { class: "controls landmarks" }, [...buttonsFor("first failure"), ...jams, ...folded]);
}

/** @param {View} view */
function controls(view) {
  const { frames, failures } = view.run;
  /** @param {string} noun @param {{time: number, serial: number}[]} moments */
  const stepper = (noun, moments) =>
    element("span", { class: "group" }, [
      button(["‹"], () => view.step(moments, -1), { "aria-label": `Previous ${noun}` }),
      noun,
      button(["›"], () => view.step(moments, 1), { "aria-label": `Next ${noun}` }),
    ]);
  const range = element("output", { class: "range" });
  const release = button([], () => view.pick(null), { hidden: "" });
  view.addEventListener("range", () => {
    range.textContent = [view.begin, view.begin + view.span]
      .map((time) => formatTime(time, view.span / 100))
      .join(" to ");
  });
  view.addEventListener("pick", () => {
    const { holders, flows } = view.run.data;
    release.hidden = !view.picked;
    if (view.picked)
      release.textContent = `✕ ${view.picked.field === "flow" ? flows[view.picked.key] : holders[view.picked.key].name}`;
  });
  return element("div", { class: "controls steering" }, [
    element("span", { class: "group" }, [
      button(["−"], () => view.zoom(0.5), { "aria-label": "Zoom out" }),
      button(["+"], () => view.zoom(2), { "aria-label": "Zoom in" }),
      button(["Whole run"], () => view.showAll()),
    ]),
    stepper("frame", frames),
    ...(failures.length ? [stepper("failure", failures)] : []),
    release,
    range,
  ]);
}

/** @param {View} view @param {number} resource @param {Life[]} lives */
function resourceCharts(view, resource, lives) {
  const { data } = view.run;
  const { phrase, name, peak, failures } = data.resources[resource];
  const [occupancy, bars] = [new OccupancyChart(view, resource), new LivesChart(view, resource, lives)];
  for (const chart of [occupancy, bars]) new Gestures(chart);
  const holders = new Set(lives.flatMap((life) => life.stays.map((stay) => stay.holder)));
  for (const { blocks } of view.run.stills)
    for (const block of blocks) if (block.resource === resource) holders.add(block.holder);
  const peaks = data.landmarks.filter((each) => each.kind === "peak" && each.resource === resource);
  const figures = `${name}, peak ${view.run.usage(resource, peak)}${failures ? `, ${plural(failures, "failure")}` : ""}`;
  return element(
    "details",
    { class: "resource", "data-resource": name, ...(matters(data, resource) && { open: "" }) },
    [
      element("summary", {}, [
        element("b", {}, [capitalised(phrase)]),
        " ",
        element("span", { class: failures ? "failure" : "" }, [figures]),
      ]),
      occupancy.node,
      bars.node,
      element("div", { class: "legend" }, [
        ...[...holders].sort((a, b) => a - b).map((key) => pickButton(view, { field: "holder", key })),
        ...(failures ? [element("span", {}, [swatch("var(--short)"), "failure"])] : []),
        ...(occupancy.showsCapacity ? [element("span", {}, [element("i", { class: "dashes" }), "capacity"])] : []),
        element("span", { class: "controls" }, [
          ...peaks.map((each) => landmarkButton(view, each)),
          ...(bars.longest ? [longestButton(view, bars.longest)] : []),
        ]),
      ]),
    ],
  );
}

/** @param {Run} run @param {number[]} unused */
function explorerNotes(run, unused) {
  const notes = [
    unused.length && `Never used: ${unused.map((resource) => run.data.resources[resource].name).join(", ")}.`,
    run.gaps.length && "This run is too long to show in full. The shaded stretches have only their fullest moments.",
    "Click or tap to pin a moment, drag to pan, and use the wheel or two fingers to zoom. Click a holder or a flow to pick it out.",
    "Keys: ← and → go by frame, p and n by failure, Shift with an arrow pans, + and − zoom, and 0 shows the whole run.",
  ];
  return element("p", { class: "notes" }, [notes.filter(Boolean).join(" ")]);
}

/** @param {HTMLElement} figure @param {HistoryFigure} data */
function drawExplorer(figure, data) {
  const run = new Run(data);
  const view = new View(run);
  const lives = new Lives(run).byResource;
  const order = orderOfResources(data);
  const isUsed = (/** @type {number} */ resource) => data.resources[resource].peak !== 0 || matters(data, resource);
  const [first, ...others] = order.filter(isUsed).map((resource) => resourceCharts(view, resource, lives[resource]));
  const rest = element("div", { class: "rest" }, [
    ...others,
    explorerNotes(
      run,
      order.filter((resource) => !isUsed(resource)),
    ),
  ]);
  figure.classList.add("explorer");
  figure.append(
    troubleButtons(view),
    controls(view),
    element("div", { class: "panes" }, [first, momentPanel(view, order), rest]),
  );
  listenToKeys(figure, view);
  view.addEventListener("pick", () => {
    const name = view.picked && `${view.picked.field} ${view.picked.key}`;
    for (const each of figure.querySelectorAll("[data-pick]"))
      each.ariaPressed = `${each.getAttribute("data-pick") === name}`;
  });
  const opening = data.landmarks.find((landmark) => landmark.resource === data.first);
  view.showAll();
  view.pin(opening ? run.momentOf(opening) : run.momentAt(0, data.first));
}
