// How much of one resource each holder had, with its failures and landmarks above and the frames below.

class OccupancyChart extends Chart {
  static top = 28;
  static axis = 26;

  /** @param {View} view @param {number} resource */
  constructor(view, resource) {
    const { phrase, capacity, peak } = view.run.data.resources[resource];
    super(view, resource, `Use of ${phrase} over time`, "occupancy");
    // A capacity far above the peak would flatten the picture.
    this.showsCapacity = capacity !== 0 && capacity <= Math.max(8 * peak, 32);
    this.highest = Math.max(peak, this.showsCapacity ? capacity : 1);
    this.columns = new Columns(view, resource, 0);
  }

  /** @param {number} amount */
  yOf(amount) {
    const bottom = this.height - OccupancyChart.axis;
    return Math.round(bottom - ((bottom - OccupancyChart.top) * amount) / this.highest);
  }

  /** @override */
  draw() {
    this.columns = new Columns(this.view, this.resource, this.width);
    this.drawAxes();
    this.drawColumns();
    this.drawCapacity();
    this.drawFrames();
    this.drawLandmarks();
  }

  drawAxes() {
    const { step, values } = this.drawBackground(OccupancyChart.top, this.yOf(0));
    for (const time of values) {
      const text = formatTime(time, step);
      const half = this.pen.measureText(text).width / 2;
      this.write(
        text,
        Math.min(this.xOf(time), Chart.left + this.width + Chart.right - half),
        this.height - 3,
        "center",
      );
    }
    for (const amount of ticks(0, this.highest, 4).values) {
      this.write(amount >= 1e6 ? `${amount / 1e6}M` : `${amount}`, Chart.left - 6, this.yOf(amount) + 4, "right");
      this.pen.fillStyle = this.colour("rule");
      this.pen.fillRect(Chart.left, this.yOf(amount), this.width, 1);
    }
  }

  drawColumns() {
    const [dim, red] = [this.colour("dim"), this.colour("short")];
    for (const [i, { amounts, failures }] of this.columns.all.entries()) {
      let below = 0;
      for (const [holder, amount] of amounts.entries()) {
        if (amount === 0) continue;
        this.pen.fillStyle = holder === amounts.length - 1 ? dim : colourOf(holder);
        const top = this.yOf(below + amount);
        this.pen.fillRect(Chart.left + i, top, 1, Math.max(this.yOf(below) - top, 1));
        below += amount;
      }
      this.pen.fillStyle = red;
      if (failures !== 0) this.pen.fillRect(Chart.left + i - 1, OccupancyChart.top - 11, 3, 8);
    }
  }

  drawCapacity() {
    const { capacity } = this.view.run.data.resources[this.resource];
    if (!this.showsCapacity) return;
    this.pen.fillStyle = this.colour("ink");
    for (let x = 0; x < this.width; x += 9) this.pen.fillRect(Chart.left + x, this.yOf(capacity), 5, 1);
  }

  /** A tick for each frame that the device received, with its number where there is room. */
  drawFrames() {
    const { begin, span, run } = this.view;
    const [first, last] = [begin, begin + span].map((time) => countBefore(run.frames, (frame) => frame.time < time));
    if (last - first > this.width) return;
    const frames = run.frames.slice(first, last).filter((frame) => !frame.fate?.startsWith("skipped"));
    for (const [i, { time, number, fate }] of frames.entries()) {
      const colour = fate?.startsWith("dropped") ? "short" : "faint";
      const x = Math.floor(this.xOf(time));
      this.pen.fillStyle = this.colour(colour);
      this.pen.fillRect(x, this.yOf(0) + 1, 1, 7);
      const room = Math.min(this.xOf(frames[i + 1]?.time ?? Infinity), Chart.left + this.width) - x;
      const fits = frames.length < this.width / 16 && room > this.pen.measureText(`${number}`).width + 6;
      if (fits) this.write(`${number}`, x + 3, this.yOf(0) + 11, "left", colour);
    }
  }

  /** A label moves aside a little for a more important one, or else is left out. */
  drawLandmarks() {
    /** @type {number[][]} */
    const taken = [];
    for (const { kind, resource, time } of this.view.run.data.landmarks) {
      if (resource !== this.resource || !this.view.isInView(time)) continue;
      const x = Math.floor(this.xOf(time));
      const width = this.pen.measureText(kind).width + 8;
      const isFree = (/** @type {number} */ from) =>
        from >= 0 &&
        Math.abs(from - x) < 100 &&
        from + width <= Chart.left + this.width + Chart.right &&
        taken.every(([a, b]) => from + width <= a || from >= b);
      const from = [x - 4, x + 4 - width, ...taken.map(([, end]) => end)].find(isFree);
      const colour = kind === "peak" ? "faint" : "short";
      this.pen.fillStyle = this.colour(colour);
      this.pen.fillRect(x, 13, 1, OccupancyChart.top - 13);
      if (from === undefined) continue;
      taken.push([from, from + width]);
      this.write(kind, from + 4, 10, "left", colour);
    }
  }

  /** @override @param {number} x @param {number} y @returns {Probe} */
  probe(x, y) {
    const at = Math.floor(x - Chart.left);
    const amongMarks = y < OccupancyChart.top && this.columns.nearest(at, 12, (column) => column.failure);
    const column = amongMarks || this.columns.nearest(at, 4, (each) => each.failure ?? each.fullest);
    const moment = column?.failure ?? column?.fullest;
    if (!column || !moment) return super.probe(x, y);
    return {
      moment,
      text: this.describe(moment) + (column.failures ? `\n${plural(column.failures, "failure")} here` : ""),
    };
  }
}
