// The stacks, and the call tree of a choice among them. The page's scripts are joined into one.
'use strict';

/**
 * @typedef {object} SampleType
 * @property {string} name
 * @property {string} unit
 * @property {number[]} perSample By side: the mean worth of one sample, or 0 if that is unknown.
 */

/**
 * What flame_html.c writes. Text is an index into `strings`, and so is a function: its name's.
 * @typedef {object} Data
 * @property {string} title
 * @property {string} remark
 * @property {string[]} losses What was given up to keep a profile within its bounds.
 * @property {string[][]} comments By side. A differential graph has two sides.
 * @property {boolean} inverted
 * @property {SampleType[]} types
 * @property {number} defaultType
 * @property {string[]} strings
 * @property {number[]} places For each function: file, line, module, and 1 if other files have it.
 * @property {number} stackCount
 * @property {number} frameCount
 * @property {number[]} stacks For each: how many frames it shares with the one before, how many
 *     follow, their functions from the root outwards, side, process, thread, and a value per type.
 */

/**
 * @typedef {object} Choice
 * @property {number} type
 * @property {number} process Or ANY.
 * @property {number} thread Or ANY.
 * @property {number} side The one that gives the widths.
 * @property {boolean} inverted
 */

const NEW = 0;
const OLD = 1;
const ANY = -1;
const ROOT = -1;
const PLACE_FIELDS = 4;
const NOISE_DEVIATIONS = 3;

class Stacks {
  /** @param {Data} data */
  constructor(data) {
    this.count = data.stackCount;
    this.names = data.strings.slice(0, data.places.length / PLACE_FIELDS);
    this.frames = new Int32Array(data.frameCount);
    this.starts = new Int32Array(this.count + 1);
    this.sides = new Uint8Array(this.count);
    this.processes = new Int32Array(this.count);
    this.threads = new Int32Array(this.count);
    this.values = data.types.map(() => new Float64Array(this.count));

    const numbers = data.stacks;
    for (let stack = 0, at = 0, end = 0, previous = 0; stack < this.count; stack++) {
      const shared = numbers[at++];
      this.frames.copyWithin(end, previous, previous + shared);
      previous = end;
      end += shared;
      for (let left = numbers[at++]; left > 0; left--)
        this.frames[end++] = numbers[at++];
      this.starts[stack + 1] = end;
      this.sides[stack] = numbers[at++];
      this.processes[stack] = numbers[at++];
      this.threads[stack] = numbers[at++];
      for (const values of this.values)
        values[stack] = numbers[at++];
    }
  }

  /**
   * The values that a label has in the stacks that count for a choice, the heaviest first.
   * @param {Int32Array} label
   * @param {Choice} choice
   */
  labelsByWeight(label, choice) {
    /** @type {Map<number, number>} */
    const sums = new Map();
    for (const stack of this.select(choice))
      sums.set(label[stack], (sums.get(label[stack]) ?? 0) + this.values[choice.type][stack]);
    return [...sums ].sort((a, b) => b[1] - a[1]).map(entry => entry[0]);
  }

  /** @param {Choice} choice */
  select({type, process, thread}) {
    const chosen = new Int32Array(this.count);
    let count = 0;
    for (let stack = 0; stack < this.count; stack++)
      if (this.values[type][stack] > 0 && (process === ANY || this.processes[stack] === process) &&
          (thread === ANY || this.threads[stack] === thread))
        chosen[count++] = stack;
    return chosen.subarray(0, count);
  }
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
    /** Its stacks are those of the tree's `order` from `begin` to before `end`. */
    this.begin = 0;
    this.end = 0;
    /** On the side that gives the widths, and on the other. */
    this.value = 0;
    this.otherValue = 0;
    /** @type {?Call[]} */
    this.children = null;
  }
}

/** Grows only where somebody looks, so a new choice costs what is on screen, and no more. */
class Tree {
  /**
   * @param {Stacks} stacks
   * @param {Choice} choice
   */
  constructor(stacks, choice) {
    this.stacks = stacks;
    this.choice = choice;
    this.values = stacks.values[choice.type];
    this.order = stacks.select(choice);
    this.spare = new Int32Array(this.order.length);
    this.slots = new Int32Array(this.order.length);
    this.slotOfFunction = new Int32Array(stacks.names.length);
    this.root = new Call(ROOT, null);
    for (const stack of this.order)
      this.count(this.root, stack);
  }

  /**
   * @param {Call} call
   * @param {number} stack
   */
  count(call, stack) {
    call.end++;
    if (this.stacks.sides[stack] === this.choice.side)
      call.value += this.values[stack];
    else
      call.otherValue += this.values[stack];
  }

  /**
   * Those that have a width, the widest first.
   * @param {Call} call
   */
  children(call) {
    const names = this.stacks.names;
    return call.children ??=
               this.split(call)
                   .filter(child => child.func !== ROOT && child.value > 0)
                   .sort((a, b) => b.value - a.value || (names[a.func] < names[b.func] ? -1 : 1));
  }

  /**
   * Sorts a call's stacks by their next function. The first part has those that end here.
   * @param {Call} call
   */
  split(call) {
    const {order, spare, slots, slotOfFunction, stacks : {frames, starts}} = this;
    const parts = [ new Call(ROOT, call) ];
    for (let i = call.begin; i < call.end; i++) {
      const stack = spare[i] = order[i];
      let slot = 0;
      if (starts[stack] + call.row < starts[stack + 1]) {
        const func = frames[this.choice.inverted ? starts[stack + 1] - 1 - call.row
                                                 : starts[stack] + call.row];
        slot = slotOfFunction[func] ||= parts.push(new Call(func, call)) - 1;
      }
      slots[i] = slot;
      this.count(parts[slot], stack);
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
   * The call that is reached as one of another tree was, or the nearest above it.
   * @param {Call} foreign
   */
  counterpart(foreign) {
    const path = [];
    for (let call = foreign; call.parent; call = call.parent)
      path.push(call.func);
    let call = this.root;
    for (const func of path.reverse()) {
      const child = this.children(call).find(each => each.func === func);
      if (!child)
        break;
      call = child;
    }
    return call;
  }

  /**
   * The value of a call's stacks that hold a marked function. Each counts once.
   * @param {Call} call
   * @param {Uint8Array} matched By function.
   */
  matchedValue(call, matched) {
    const {frames, starts, sides} = this.stacks;
    let sum = 0;
    for (let i = call.begin; i < call.end; i++) {
      const stack = this.order[i];
      const end = starts[stack + 1];
      let at = starts[stack];
      while (at < end && !matched[frames[at]])
        at++;
      if (at < end && sides[stack] === this.choice.side)
        sum += this.values[stack];
    }
    return sum;
  }

  /**
   * @param {Call} call
   * @param {SampleType} type
   */
  change(call, {perSample}) {
    const [now, before] = this.choice.side === NEW ? [ call.value, call.otherValue ]
                                                   : [ call.otherValue, call.value ];
    const variance = now * perSample[NEW] + before * perSample[OLD];
    return {now, before, isNoise : (now - before) ** 2 <= NOISE_DEVIATIONS ** 2 * variance};
  }
}
