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
   */
  constructor(func, parent) {
    this.func = func;
    this.parent = parent;
    /** @type {number} */
    this.row = parent ? parent.row + 1 : 0;
    /** Its place among its siblings. */
    this.rank = 0;
    /** Its stacks are those of the tree's `order` from `begin` to before `end`. */
    this.begin = 0;
    this.end = 0;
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
    this.root = new Call(ROOT, null);
    const chosen = new Int32Array(stacks.count);
    for (let stack = 0; stack < stacks.count; stack++) {
      if (values[stack] > 0 && hasLabels(stack, choice)) {
        chosen[this.root.end] = stack;
        this.count(this.root, stack);
      }
    }
    this.order = chosen.subarray(0, this.root.end);
    this.spare = new Int32Array(this.order.length);
    this.slots = new Int32Array(this.order.length);
    this.slotOfFunction = new Int32Array(functions.length);
  }

  /**
   * @param {Call} call
   * @param {number} stack
   */
  count(call, stack) {
    call.end++;
    if (stacks.sides[stack] === this.choice.side)
      call.value += this.values[stack];
    else
      call.otherValue += this.values[stack];
    if (this.variances)
      call.variance += this.variances[stack];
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
    const parts = this.split(call).slice(1);
    const children = parts.filter(part => part.value > 0);
    children.sort((a, b) => b.value - a.value ||
                            (functions[a.func].name < functions[b.func].name ? -1 : 1));
    children.forEach((child, rank) => child.rank = rank);
    call.hiddenValue = parts.reduce((sum, part) => sum + (part.value > 0 ? 0 : part.otherValue), 0);
    return call.children = children;
  }

  /**
   * Sorts a call's stacks by their next function. The first part has those that end here.
   * @param {Call} call
   */
  split(call) {
    const {order, spare, slots, slotOfFunction} = this;
    const parts = [ new Call(ROOT, call) ];
    for (let i = call.begin; i < call.end; i++) {
      const stack = spare[i] = order[i];
      const func = this.functionAt(stack, call.row);
      slots[i] = func === ROOT ? 0 : slotOfFunction[func] ||= parts.push(new Call(func, call)) - 1;
      this.count(parts[slots[i]], stack);
    }
    let begin = call.begin;
    for (const part of parts) {
      part.begin = begin;
      begin += part.end;
      part.end = part.begin;
      if (part.func !== ROOT)
        slotOfFunction[part.func] = 0;
    }
    for (let i = call.begin; i < call.end; i++)
      order[parts[slots[i]].end++] = spare[i];
    return parts;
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
