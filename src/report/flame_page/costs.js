// What each function, caller, callee or source line costs in a tree's samples. A sample counts once
// towards a total, however often its stack holds the thing.
'use strict';

/** Sums by side, and the variances of their differences, for so many things. */
class Sums {
  /** @param {number} count */
  constructor(count) {
    this.sides = [ new Float64Array(count), new Float64Array(differential ? count : 0) ];
    this.variances = new Float64Array(differential ? count : 0);
    this.lastStack = new Int32Array(count).fill(-1);
  }

  /**
   * @param {number} index
   * @param {Tree} tree
   * @param {number} stack
   */
  add(index, tree, stack) {
    if (this.lastStack[index] === stack)
      return;
    this.lastStack[index] = stack;
    this.sides[stacks.sides[stack]][index] += tree.values[stack];
    if (tree.variances)
      this.variances[index] += tree.variances[stack];
  }

  /**
   * Adds a stack to each of its functions. This is `add` written out, for the millions of frames.
   * @param {Tree} tree
   * @param {number} stack
   */
  addFrames(tree, stack) {
    const {frames, starts} = stacks;
    const {lastStack, variances} = this;
    const sums = this.sides[stacks.sides[stack]];
    const value = tree.values[stack];
    const variance = tree.variances ? tree.variances[stack] : 0;
    for (let at = starts[stack], end = starts[stack + 1]; at < end; at++) {
      const func = frames[at];
      if (lastStack[func] === stack)
        continue;
      lastStack[func] = stack;
      sums[func] += value;
      if (variance > 0)
        variances[func] += variance;
    }
  }

  /** Those to which anything was added. */
  indexes() {
    const found = [];
    for (let index = 0; index < this.lastStack.length; index++)
      if (this.lastStack[index] >= 0)
        found.push(index);
    return found;
  }

  /** @param {number} index */
  change(index) {
    return judgeChange(this.sides[NEW][index], this.sides[OLD][index], this.variances[index]);
  }
}

/** @type {WeakMap<Tree, {self: Sums, total: Sums}>} */
const knownCosts = new WeakMap();

/** @param {Tree} tree */
function functionCosts(tree) {
  const known = knownCosts.get(tree);
  if (known)
    return known;
  const {frames, starts} = stacks;
  const costs = {self : new Sums(functions.length), total : new Sums(functions.length)};
  for (let i = 0; i < tree.order.length; i++) {
    const stack = tree.order[i];
    costs.self.add(frames[starts[stack + 1] - 1], tree, stack);
    costs.total.addFrames(tree, stack);
  }
  knownCosts.set(tree, costs);
  return costs;
}

/** The embedded source. A line is known by the index of the first place that has it. */
class Source {
  /** @param {{places: string, code: string}} packed */
  constructor(packed) {
    this.places = [ {file : '', line : 0} ];
    this.firstPlaces = [ 0 ];
    /** @type {Map<string, number>} */
    const seen = new Map();
    for (const places = new Unpacker(packed.places, data.strings); places.hasMore();) {
      const file = places.number();
      const line = places.number();
      const index = this.places.push({file : data.strings[file], line}) - 1;
      const first = line > 0 ? seen.get(`${file}:${line}`) ?? index : 0;
      seen.set(`${file}:${line}`, first);
      this.firstPlaces.push(first);
    }
    /** @type {Map<string, Map<number, string>>} By file and line. */
    this.code = new Map();
    for (const code = new Unpacker(packed.code, data.strings); code.hasMore();) {
      const file = code.text();
      this.code.set(file, (this.code.get(file) ?? new Map()).set(code.number(), code.text()));
    }
  }
}

const source = data.source ? new Source(data.source) : null;

/**
 * One function's callers and callees, and its own and total cost by line of the source.
 * @param {Tree} tree
 * @param {number} func
 */
function costsAround(tree, func) {
  const {frames, starts, places} = stacks;
  const [callers, callees] = [ new Sums(functions.length), new Sums(functions.length) ];
  const [self, total] = [ 0, 1 ].map(() => new Sums(source?.places.length ?? 0));
  for (let i = 0; i < tree.order.length; i++) {
    const stack = tree.order[i];
    const last = starts[stack + 1] - 1;
    for (let at = starts[stack]; at <= last; at++) {
      if (frames[at] !== func)
        continue;
      if (at > starts[stack])
        callers.add(frames[at - 1], tree, stack);
      if (at < last)
        callees.add(frames[at + 1], tree, stack);
      if (source)
        total.add(source.firstPlaces[places[at]], tree, stack);
      if (source && at === last)
        self.add(source.firstPlaces[places[at]], tree, stack);
    }
  }
  return {callers, callees, lines : {self, total}};
}
