// Each block as a bar from its allocation to its release. A heap's bars lie at their addresses.

class LivesChart extends Chart {
  static top = 14;

  /** @param {View} view @param {number} resource @param {Life[]} lives */
  constructor(view, resource, lives) {
    super(view, resource, `The life of each block of ${view.run.data.resources[resource].phrase}`, "lives");
    this.lives = lives;
    this.longest = longestOf(view.run, lives);
    this.heap = resource === heapResource ? view.run.data.heap : null;
    const indexes = [...new Set(lives.map((life) => life.index))].sort((a, b) => a - b);
    this.lanes = new Map(indexes.map((index, lane) => [index, lane]));
    this.extent = lives.reduce((most, life) => Math.max(most, this.placeOf(life)[1]), 1);
    this.node.style.height = `${LivesChart.top + 4 + (this.heap ? 110 : clamp(this.extent * 7, 21, 130))}px`;
  }

  /** Its first and last address, or lane. @param {Life} life */
  placeOf({ index, amount }) {
    const from = this.heap ? index - this.heap.header : (this.lanes.get(index) ?? 0);
    return [from, from + (this.heap ? amount : 1)];
  }

  /** @param {number} place */
  yOf(place) {
    return this.height - 4 - ((this.height - 4 - LivesChart.top) * place) / this.extent;
  }

  /** @param {Life} life */
  bandOf(life) {
    const [bottom, top] = this.placeOf(life).map((place) => this.yOf(place));
    return { top, height: Math.max(bottom - top - 1, 1) };
  }

  /** @override */
  draw() {
    const { begin, span } = this.view;
    this.drawBackground(LivesChart.top, this.yOf(0));
    const visible = this.lives.filter((life) => life.until >= begin && life.since <= begin + span);
    const dim = this.colour("dim");
    if (this.view.picked) for (const life of visible) this.drawLife(life, () => dim);
    for (const life of visible)
      this.drawLife(life, (stay) => (this.view.standsOut(stay) ? colourOf(stay.holder) : null));
    this.write(
      this.heap
        ? "Each block, at its address, from allocation to release"
        : `Each ${this.view.run.data.resources[this.resource].unit}, from allocation to release`,
      Chart.left,
      10,
      "left",
    );
    if (this.heap)
      for (const address of ticks(0, this.extent, 3).values)
        this.write(`${address}`, Chart.left - 6, this.yOf(address) + 4, "right");
    if (this.longest && visible.includes(this.longest)) this.outline(this.longest);
  }

  /** @param {Life} life @param {(stay: Stay) => string | null} colourFor */
  drawLife(life, colourFor) {
    const { top, height } = this.bandOf(life);
    const pixel = this.view.span / this.width;
    // A gap of a pixel keeps a bar apart from the next in its lane.
    const end = life.until - life.since > 4 * pixel ? life.until - pixel : life.until;
    const stays = life.stays.map((stay, i) => ({ stay, until: Math.min(life.stays[i + 1]?.from ?? end, end) }));
    // Where several stays share a pixel, the longest comes last and shows.
    for (const { stay, until } of stays.sort((a, b) => a.until - a.stay.from - (b.until - b.stay.from))) {
      const colour = colourFor(stay);
      if (!colour || (until <= stay.from && life.until > life.since)) continue;
      this.pen.fillStyle = colour;
      this.fillSpan(stay.from, until, top, height);
    }
  }

  /** @param {Life} life */
  outline(life) {
    const { top, height } = this.bandOf(life);
    const [left, right] = [life.since, life.until].map((time) =>
      clamp(this.xOf(time), Chart.left, Chart.left + this.width),
    );
    Object.assign(this.pen, { strokeStyle: this.colour("ink"), lineWidth: 1 });
    this.pen.strokeRect(left - 0.5, top - 0.5, right - left + 1, height + 1);
    if (this.width > 480)
      this.write(
        `The longest is outlined: ${formatTime(life.until - life.since)}`,
        Chart.left + this.width,
        10,
        "right",
        "ink",
      );
  }

  /** @override @param {number} x @param {number} y @returns {Probe} */
  probe(x, y) {
    const [earliest, latest] = [this.timeOf(x - 2), this.timeOf(x + 2)];
    const under = this.lives.filter((each) => {
      if (each.until < earliest || each.since > latest) return false;
      const { top, height } = this.bandOf(each);
      return y >= top - 1 && y <= top + height + 1;
    });
    const life = longestOf(this.view.run, under) ?? under[0];
    if (!life) return super.probe(x, y);
    const time = clamp(this.timeOf(x), life.since, Math.max(life.until - 1, life.since));
    return { moment: this.view.run.momentAt(time, this.resource), text: this.describeLife(life) };
  }

  /** @param {Life} life */
  describeLife(life) {
    const { holders, flows, resources } = this.view.run.data;
    const names = life.stays.map((stay) => holders[stay.holder].name).filter((name, i, all) => name !== all[i - 1]);
    const length = formatTime(life.until - life.since);
    return [
      `${plural(life.amount, resources[this.resource].unit)}${this.heap ? ` at ${this.placeOf(life)[0]}` : ""}, allocated for frame ${life.origin}`,
      life.isReleased ? `Held for ${length}` : `Held for at least ${length}`,
      (names.length > 6 ? [...names.slice(0, 3), "…", ...names.slice(-2)] : names).join(" → "),
      flows[life.flow],
    ]
      .filter(Boolean)
      .join("\n");
  }
}
