// A choice among the samples, and its call tree.
'use strict';

/**
 * @typedef {object} Choice
 * @property {number} type
 * @property {number} process Or ANY.
 * @property {number} thread Or ANY.
 * @property {?Row} row Of the timeline.
 * @property {?number[]} range Its beginning and end, in microseconds.
 * @property {number} side The one that gives the widths.
 * @property {boolean} inverted
 */

/** @typedef {{now: number, before: number, isNoise: boolean}} Change */

const ANY = -1;
const ROOT = -1;
const NOISE_DEVIATIONS = 3;

/**
 * @param {number} stack
 * @param {{process: number, thread: number}} choice
 */
function hasLabels(stack, {process, thread}) {
  return (process === ANY || stacks.processes[stack] === process) &&
         (thread === ANY || stacks.threads[stack] === thread);
}

/**
 * The values that a label has in the stacks with some labels, the heaviest first.
 * @param {Int32Array} label
 * @param {{type: number, process: number, thread: number}} choice
 */
function labelsByWeight(label, choice) {
  const values = stacks.values[choice.type];
  /** @type {Map<number, number>} */
  const sums = new Map();
  for (let stack = 0; stack < stacks.count; stack++)
    if (values[stack] > 0 && hasLabels(stack, choice))
      sums.set(label[stack], (sums.get(label[stack]) ?? 0) + values[stack]);
  return [...sums ].sort((a, b) => b[1] - a[1]).map(entry => entry[0]);
}

/**
 * @param {number} now
 * @param {number} before
 * @param {number} variance
 * @returns {Change}
 */
function judgeChange(now, before, variance) {
  return {now, before, isNoise : (now - before) ** 2 <= NOISE_DEVIATIONS ** 2 * variance};
}

/** A function in one place of the tree. */
class Call {
  /**
   * @param {number} func Or ROOT.
   * @param {?Call} parent
   * @param {number} begin
   * @param {number} end
   */
  constructor(func, parent, begin, end) {
    this.func = func;
    this.parent = parent;
    /** @type {number} */
    this.row = parent ? parent.row + 1 : 0;
    /** Its place among its siblings. */
    this.rank = 0;
    /** Its stacks are those of the tree's `order` from `begin` to before `end`. */
    this.begin = begin;
    this.end = end;
    /** On the side that gives the widths, and on the other. */
    this.value = 0;
    this.otherValue = 0;
    this.variance = 0;
    /** On the other side, the value of the children that have no width. */
    this.hiddenValue = 0;
    /** @type {?Call[]} */
    this.children = null;
  }

  /** The functions that lead to it from the root. */
  path() {
    const path = [];
    for (let call = /** @type {Call} */ (this); call.parent; call = call.parent)
      path.push(call.func);
    return path.reverse();
  }
}

/** Grows only where somebody looks, so a new choice costs what is on screen, and no more. */
class Tree {
  /**
   * @param {Choice} choice
   * @param {Float64Array} values By stack: what it has within the choice's row and range.
   */
  constructor(choice, values) {
    this.choice = choice;
    this.values = values;
    this.variances = stacks.variances?.[choice.type];
    const chosen = new Int32Array(stacks.count);
    let count = 0;
    for (let stack = 0; stack < stacks.count; stack++)
      if (values[stack] > 0 && hasLabels(stack, choice))
        chosen[count++] = stack;
    /** Unless the tree is inverted, the stacks come sorted by their calls, and stay in place. */
    this.order = chosen.subarray(0, count);
    /** For the three sums of a call, each place in `order` has the sum of all before it. */
    this.sums = [ 0, 1, 2 ].map(nth => new Float64Array(nth === 0 || differential ? count + 1 : 0));
    this.sumUp(0, count);
    this.root = this.makeCall(ROOT, null, 0, count);
    /** For sorting. */
    this.spare = new Int32Array(choice.inverted ? count : 0);
    this.keys = new Int32Array(choice.inverted ? count : 0);
    this.placeOfKey = new Int32Array(functions.length + 1);
  }

  /**
   * @param {number} begin
   * @param {number} end
   */
  sumUp(begin, end) {
    const {order, values, variances, sums : [ own, other, variance ], choice : {side}} = this;
    for (let i = begin; i < end; i++) {
      const stack = order[i];
      const isOwn = stacks.sides[stack] === side;
      own[i + 1] = own[i] + (isOwn ? values[stack] : 0);
      if (variances) {
        other[i + 1] = other[i] + (isOwn ? 0 : values[stack]);
        variance[i + 1] = variance[i] + variances[stack];
      }
    }
  }

  /**
   * @param {number} func
   * @param {?Call} parent
   * @param {number} begin
   * @param {number} end
   */
  makeCall(func, parent, begin, end) {
    const {sums} = this;
    const call = new Call(func, parent, begin, end);
    call.value = sums[0][end] - sums[0][begin];
    if (differential) {
      call.otherValue = sums[1][end] - sums[1][begin];
      call.variance = sums[2][end] - sums[2][begin];
    }
    return call;
  }

  /**
   * A stack's function so many rows below the root's children, or ROOT if it has ended.
   * @param {number} stack
   * @param {number} row
   */
  functionAt(stack, row) {
    const {frames, starts} = stacks;
    if (starts[stack] + row >= starts[stack + 1])
      return ROOT;
    return frames[this.choice.inverted ? starts[stack + 1] - 1 - row : starts[stack] + row];
  }

  /**
   * Those that have a width, the widest first.
   * @param {Call} call
   */
  children(call) {
    if (call.children)
      return call.children;
    if (this.choice.inverted)
      this.gather(call);
    const children = [];
    for (let begin = call.begin, end = begin; begin < call.end; begin = end) {
      const func = this.functionAt(this.order[begin], call.row);
      end = this.endOfRun(call, begin, func);
      const child = func === ROOT ? null : this.makeCall(func, call, begin, end);
      if (child && child.value > 0)
        children.push(child);
      else
        call.hiddenValue += child?.otherValue ?? 0;
    }
    children.sort((a, b) => b.value - a.value ||
                            (functions[a.func].name < functions[b.func].name ? -1 : 1));
    children.forEach((child, rank) => child.rank = rank);
    return call.children = children;
  }

  /**
   * Where the stacks that go on from a call to one function end. The steps grow and then shrink.
   * @param {Call} call
   * @param {number} begin
   * @param {number} func
   */
  endOfRun({row, end}, begin, func) {
    let last = begin;
    for (let step = 1, isGrowing = true; step > 0; step = isGrowing ? step * 2 : step >> 1) {
      if (last + step < end && this.functionAt(this.order[last + step], row) === func)
        last += step;
      else
        isGrowing = false;
    }
    return last + 1;
  }

  /**
   * Brings together those of a call's stacks that have the same next function.
   * @param {Call} call
   */
  gather({row, begin, end}) {
    const {order, spare, keys, placeOfKey} = this;
    const seen = [];
    for (let i = begin; i < end; i++) {
      spare[i] = order[i];
      keys[i] = this.functionAt(order[i], row) - ROOT;
      if (placeOfKey[keys[i]]++ === 0)
        seen.push(keys[i]);
    }
    let place = begin;
    for (const key of seen) {
      place += placeOfKey[key];
      placeOfKey[key] = place;
    }
    for (let i = begin; i < end; i++)
      order[--placeOfKey[keys[i]]] = spare[i];
    for (const key of seen)
      placeOfKey[key] = 0;
    this.sumUp(begin, end - 1);
  }

  /** @param {Call} call */
  selfValue(call) {
    return Math.max(0, this.children(call).reduce((rest, child) => rest - child.value, call.value));
  }

  /**
   * The call that a path of functions leads to, or the nearest above it.
   * @param {number[]} path
   */
  follow(path) {
    let call = this.root;
    for (const func of path) {
      const child = this.children(call).find(each => each.func === func);
      if (!child)
        break;
      call = child;
    }
    return call;
  }

  /** @param {Call} call */
  change({value, otherValue, variance}) {
    return this.choice.side === NEW ? judgeChange(value, otherValue, variance)
                                    : judgeChange(otherValue, value, variance);
  }
}
