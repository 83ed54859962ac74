// Which functions, stacks and calls a search finds.
'use strict';

/** @type {Record<string, string|undefined>} */
const POSIX_CLASSES = {
  alnum : 'A-Za-z0-9',
  alpha : 'A-Za-z',
  blank : ' \\t',
  cntrl : '\\0-\\x1f\\x7f',
  digit : '0-9',
  graph : '!-~',
  lower : 'a-z',
  print : ' -~',
  punct : '!-/:-@\\[-`{-~',
  space : '\\s',
  upper : 'A-Z',
  xdigit : '0-9A-Fa-f',
};

/**
 * Takes what POSIX has and JavaScript lacks, too.
 * @param {string} pattern
 * @param {string} flags
 */
function expression(pattern, flags) {
  return new RegExp(pattern.replace(/\[:(\w+):\]/g, (whole, name) => POSIX_CLASSES[name] ?? whole)
                        .replace(/\\<(?=\w)|(?<=\w)\\>/g, '\\b'),
                    flags);
}

/**
 * A test of names. Between slashes, a query is a regular expression. Any other is plain text in
 * either case, and also an expression where --focus would take it for one.
 * @param {string} query
 * @returns {(name: string) => boolean}
 * @throws {SyntaxError}
 */
function parseQuery(query) {
  const slashed = /^\/(.+)\/([gimsu]*)$/.exec(query);
  /** @type {?RegExp} */
  let pattern = slashed && expression(slashed[1], slashed[2].replace('g', ''));
  try {
    if (/[\^$.[|(*+?{\\]/.test(query) && !/^\[[^\]]*\]$|\(\)|\+\+/.test(query))
      pattern ??= expression(query, '');
  } catch {
    // It is plain text, such as the start of a list of parameters.
  }
  const text = query.toLowerCase();
  return name => name.toLowerCase().includes(text) || (pattern?.test(name) ?? false);
}

class Search {
  /**
   * @param {string} query
   * @throws {SyntaxError}
   */
  constructor(query) {
    const finds = parseQuery(query);
    this.functions = new Uint8Array(functions.length);
    functions.forEach(({name, fullName}, func) => this.functions[func] =
                          Number(finds(name) || (fullName !== '' && finds(fullName))));
    this.stacks = new Uint8Array(stacks.count);
    const {frames, starts} = stacks;
    for (let stack = 0; stack < stacks.count; stack++)
      for (let at = starts[stack]; at < starts[stack + 1] && !this.stacks[stack]; at++)
        this.stacks[stack] = this.functions[frames[at]];
  }

  /**
   * The value of a call's stacks that hold a match. Each counts once.
   * @param {Tree} tree
   * @param {{begin: number, end: number}} call
   */
  valueIn(tree, {begin, end}) {
    let sum = 0;
    for (let i = begin; i < end; i++) {
      const stack = tree.order[i];
      if (this.stacks[stack] && stacks.sides[stack] === tree.choice.side)
        sum += tree.values[stack];
    }
    return sum;
  }

  /**
   * The calls that match and are under no other match, the widest first. Each is given as one of
   * its stacks and its row, and they are told apart by a hash, so that the tree need not grow to
   * them all.
   * @param {Tree} tree
   */
  places(tree) {
    /** @type {Map<number, {stack: number, row: number, value: number}>} */
    const places = new Map();
    for (const stack of tree.order) {
      if (!this.stacks[stack] || stacks.sides[stack] !== tree.choice.side)
        continue;
      let [low, high, row] = [ 1, 1, 0 ];
      for (let isMatch = 0; !isMatch; row++) {
        const func = tree.functionAt(stack, row);
        low = Math.imul(low ^ low >>> 15 ^ func, 0x9e3779b1) + 1 | 0;
        high = Math.imul(high ^ high >>> 13 ^ func, 0x85ebca6b) + 1 | 0;
        isMatch = this.functions[func];
      }
      const key = (high >>> 11) * 2 ** 32 + (low >>> 0);
      const place = places.get(key) ?? {stack, row, value : 0};
      place.value += tree.values[stack];
      places.set(key, place);
    }
    return [...places.values() ].sort((a, b) => b.value - a.value || a.stack - b.stack);
  }
}
