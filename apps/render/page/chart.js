// A canvas on the shared time axis, with the shared cursor and pin over it.

/** @typedef {{moment: Moment, text: string}} Probe What the pointer is on. */

class Chart {
  static left = 50;
  static right = 8;

  /** @param {View} view @param {number} resource @param {string} description @param {string} kind */
  constructor(view, resource, description, kind) {
    this.view = view;
    this.resource = resource;
    this.canvas = element("canvas", { tabindex: 0, role: "img", "aria-label": description });
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.cursor = element("div", { class: "cursor" });
    this.pin = element("div", { class: "pin" });
    this.node = element("div", { class: `chart ${kind}` }, [this.canvas, this.cursor, this.pin]);
    /** Of the plot, in CSS pixels. */
    this.width = 0;
    this.height = 0;
    this.isStale = false;
    for (const change of ["range", "pick"]) view.addEventListener(change, () => this.invalidate());
    for (const change of ["cursor", "pin"]) view.addEventListener(change, () => this.placeLines());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.invalidate());
    new ResizeObserver(() => this.redraw()).observe(this.node);
  }

  /** @param {number} time */
  xOf(time) {
    return Chart.left + ((time - this.view.begin) / this.view.span) * this.width;
  }

  /** @param {number} x */
  timeOf(x) {
    return this.view.begin + clamp((x - Chart.left) / this.width, 0, 1) * this.view.span;
  }

  /** @param {string} name Of a colour in page.css. */
  colour(name) {
    return getComputedStyle(this.node).getPropertyValue(`--${name}`);
  }

  invalidate() {
    if (!this.isStale) requestAnimationFrame(() => this.redraw());
    this.isStale = true;
  }

  redraw() {
    this.isStale = false;
    const { clientWidth, clientHeight } = this.node;
    [this.width, this.height] = [clientWidth - Chart.left - Chart.right, clientHeight];
    if (this.width <= 0) return;
    [this.canvas.width, this.canvas.height] = [clientWidth * devicePixelRatio, clientHeight * devicePixelRatio];
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "11px system-ui, sans-serif";
    this.draw();
    this.placeLines();
  }

  placeLines() {
    /** @param {HTMLElement} line @param {number | null} time */
    const place = (line, time) => {
      line.hidden = time === null || !this.view.isInView(time);
      line.style.left = `${Math.floor(this.xOf(time ?? 0))}px`;
    };
    place(this.cursor, this.view.cursor);
    place(this.pin, this.view.pinned.time);
  }

  /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align @param {string} [colour] */
  write(text, x, y, align, colour = "faint") {
    Object.assign(this.pen, {
      textAlign: align,
      fillStyle: this.colour(colour),
      strokeStyle: this.colour("paper"),
      lineWidth: 3,
      lineJoin: "round",
    });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  /** The ticks of the time axis, and the shade on what is not known in full. @param {number} top @param {number} bottom */
  drawBackground(top, bottom) {
    const { begin, span, run } = this.view;
    this.pen.fillStyle = this.colour("shade");
    for (const gap of run.gaps) this.fillSpan(gap.begin, gap.end, 0, this.height);
    const times = ticks(begin, begin + span, this.width / (span < begin / 1000 ? 120 : 80));
    this.pen.fillStyle = this.colour("rule");
    for (const time of times.values) this.pen.fillRect(Math.floor(this.xOf(time)), top, 1, bottom - top);
    return times;
  }

  /** @param {number} from @param {number} to @param {number} y @param {number} height */
  fillSpan(from, to, y, height) {
    const [left, right] = [Math.max(this.xOf(from), Chart.left), Math.min(this.xOf(to), Chart.left + this.width)];
    if (right >= left) this.pen.fillRect(left, y, Math.max(right - left, 1), height);
  }

  /** Each kind of chart has its own. */
  draw() {}

  /** @param {number} x @param {number} _y @returns {Probe} */
  probe(x, _y) {
    const time = Math.min(this.timeOf(x), this.view.run.data.duration);
    const moment = this.view.run.momentAt(time, this.resource);
    return { moment, text: this.describe(moment) };
  }

  /** @param {Moment} moment */
  describe(moment) {
    const { run } = this.view;
    const state = run.stateAt(moment);
    const frame = moment.still ? undefined : run.frame(state.frame, state.time);
    const blocks = state.blocks.filter((block) => block.resource === this.resource);
    return [
      titleOf(moment, state),
      frame && `On arrival: ${run.commentOn(frame)}`,
      `${run.data.resources[this.resource].name}: ${run.usage(this.resource, totalOf(blocks))}`,
      ...sharesOf(blocks, "holder").map(({ key, amount }) => `  ${run.data.holders[key].name}: ${amount}`),
    ]
      .filter(Boolean)
      .join("\n");
  }
}

/** A moment goes by the last frame that had arrived, so the numbers rise with time. @param {Moment} moment @param {State} state */
function titleOf(moment, state) {
  const time = formatTime(state.time, Math.min(state.time / 100, 1000));
  if (moment.still) return `Frame ${state.frame}, ${time} (the fullest moment near here)`;
  if (moment.serial === undefined) return `Nothing in use, ${time}`;
  return state.frame === 0 ? `Before the first frame, ${time}` : `Frame ${state.frame}, ${time}`;
}
