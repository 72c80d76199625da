// One resource, reduced to the pixels across a chart. Each keeps its fullest moment, so a brief spike survives.

/**
 * @typedef {object} Column
 * @property {number} total
 * @property {number[]} amounts By holder. The last is for all that is not picked out.
 * @property {number} failures
 * @property {Moment} [fullest] Unless nothing happened in it.
 * @property {Moment} [failure] The first.
 */

class Columns {
  /** @param {View} view @param {number} resource @param {number} width */
  constructor(view, resource, width) {
    this.view = view;
    this.resource = resource;
    /** @type {Column[]} */
    this.all = Array.from({ length: width }, () => ({ total: 0, amounts: [], failures: 0 }));
    /** @type {number[]} */
    this.amounts = [];
    this.total = 0;
    const { gaps, excerpts } = view.run;
    const overlaps = (/** @type {{begin: number, end: number}} */ each) =>
      each.end >= view.begin && each.begin <= view.begin + view.span;
    for (const gap of gaps.filter(overlaps)) this.addGap(gap);
    for (const excerpt of excerpts.filter(overlaps)) this.addExcerpt(excerpt);
  }

  /** @param {number} time */
  indexOf(time) {
    return Math.floor(((time - this.view.begin) / this.view.span) * this.all.length);
  }

  /** @param {Block[]} blocks */
  startWith(blocks) {
    this.amounts = Array(this.view.run.data.holders.length + 1).fill(0);
    this.total = 0;
    for (const block of blocks) if (block.resource === this.resource) this.count(block, block.amount);
  }

  /** @param {{holder: number, flow: number}} block @param {number} amount */
  count(block, amount) {
    this.amounts[this.view.standsOut(block) ? block.holder : this.amounts.length - 1] += amount;
    this.total += amount;
  }

  /** The present level lasts from one column to another. @param {number} from @param {number} to @param {Moment} [moment] */
  offer(from, to, moment) {
    for (let i = Math.max(from, 0); i <= Math.min(to, this.all.length - 1); ++i) {
      const column = this.all[i];
      if (this.total < column.total) continue;
      [column.total, column.amounts, column.fullest] = [this.total, [...this.amounts], moment];
    }
  }

  /** @param {Excerpt} excerpt */
  addExcerpt({ begin, end, blocks, events }) {
    this.startWith(blocks);
    let next = this.indexOf(begin);
    for (const event of events) {
      const isArrival = event.kind === Kind.arrived;
      if (!isArrival && (event.kind < Kind.allocate || event.resource !== this.resource)) continue;
      const at = this.indexOf(event.time);
      this.offer(next, at);
      next = at + 1;
      if (event.before) this.count(event.before, -event.before.amount);
      if (event.kind === Kind.allocate || event.kind === Kind.change) this.count(event, event.amount);
      if (event.kind === Kind.failure) this.addFailures(at, 1, event);
      else if (event.kind !== Kind.release) this.offer(at, at, event);
    }
    this.offer(next, this.indexOf(end));
  }

  /** @param {number} at @param {number} count @param {Moment} moment */
  addFailures(at, count, moment) {
    const column = this.all[at];
    if (!column || count === 0) return;
    column.failures += count;
    column.failure ??= moment;
  }

  /** @param {{begin: number, end: number}} gap */
  addGap(gap) {
    const { data, stills } = this.view.run;
    const length = data.intervalLength;
    for (let i = Math.floor(gap.begin / length); i * length <= gap.end && i < data.intervals.length; ++i) {
      const still = stills[data.intervals[i].stills[this.resource]];
      const [from, to] = [Math.max(i * length, gap.begin), Math.min((i + 1) * length - 1, gap.end)];
      const moment = { time: clamp(still?.time ?? from, from, to), still };
      this.startWith(still?.blocks ?? []);
      this.offer(this.indexOf(from), this.indexOf(to));
      this.offer(this.indexOf(moment.time), this.indexOf(moment.time), moment);
      this.addFailures(this.indexOf(moment.time), data.intervals[i].failures[this.resource], moment);
    }
  }

  /**
   * The nearest column within `reach` that passes the test. Taking the nearest keeps moments in order.
   * @param {number} at @param {number} reach @param {(column: Column) => unknown} test
   */
  nearest(at, reach, test) {
    for (let distance = 0; distance <= reach; ++distance) {
      const column = [this.all[at - distance], this.all[at + distance]].find((each) => each && test(each));
      if (column) return column;
    }
    return undefined;
  }
}
