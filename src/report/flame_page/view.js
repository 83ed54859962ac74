// What the page shows. All of it is in the address, after the '#': a control only calls `go`, and
// every part of the page then draws itself from `shown`. So reload, Back and Forward cannot
// disagree.
'use strict';

/** An empty text is the default, and is left out of the address. */
const DEFAULT_VIEW = {
  tab : '',
  type : '',
  process : '',
  thread : '',
  row : '',
  range : '',
  window : '',
  widths : '',
  invert : '',
  zoom : '',
  narrow : '',
  search : '',
  function : '',
  sort : '',
  timeline : '',
  theme : '',
};
/** @typedef {typeof DEFAULT_VIEW} View */

const NO_LABEL = '(none)';

/** Unlike its index, a function's key stays the same when the page is made from a newer profile. */
const functionKeys = functions.map(({name, origin}) => {
  let hash = origin;
  for (let i = 0; i < name.length; i++)
    hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36);
});
/** @type {Map<string, number>} */
const functionOfKey = new Map();
functions.forEach((_, func) => {
  while (functionOfKey.has(functionKeys[func]))
    functionKeys[func] += '_';
  functionOfKey.set(functionKeys[func], func);
});

/** @param {number} label */
function labelName(label) { return data.strings[label] || NO_LABEL; }

/**
 * @param {string} name
 * @param {Int32Array} label
 */
function labelOfName(name, label) {
  const value = name === NO_LABEL ? 0 : data.strings.indexOf(name);
  return name !== '' && label.includes(value) ? value : ANY;
}

/** @param {number[]} range */
function rangeText(range) { return range.map(time => time / 1e6).join('-'); }

/** @param {string} text */
function parseRange(text) {
  const [begin, end] = text.split('-').map(seconds => Math.round(Number(seconds) * 1e6));
  const last = Math.min(end, times?.length ?? 0);
  return begin < last ? [ begin, last ] : null;
}

/** @param {Call} call */
function zoomText(call) { return call.path().map(func => functionKeys[func]).join('.'); }

/**
 * What the profile does not have is taken as the default.
 * @param {View} view
 * @returns {Choice}
 */
function choiceOf(view) {
  const type = data.types.findIndex(each => each.name === view.type);
  return {
    type : type >= 0 ? type : data.defaultType,
    process : labelOfName(view.process, stacks.processes),
    thread : labelOfName(view.thread, stacks.threads),
    row : times?.rows.find(row => row.key === view.row) ?? null,
    range : parseRange(view.range),
    side : differential && view.widths === 'old' ? OLD : NEW,
    inverted : view.invert === '' ? data.inverted : view.invert === '1',
  };
}

/** @param {string} query */
function searchOf(query) {
  try {
    return query.trim() === '' ? null : new Search(query.trim());
  } catch {
    return null;
  }
}

/**
 * @typedef {object} Shown
 * @property {View} view
 * @property {Tree} tree
 * @property {?Search} search
 */

/**
 * @param {View} view
 * @param {Shown} [before] Lends what has not changed.
 * @returns {Shown}
 */
function shownOf(view, before) {
  /** @type {(keyof View)[]} */
  const choosing = [ 'type', 'process', 'thread', 'row', 'range', 'widths', 'invert' ];
  let tree = before?.tree;
  if (!tree || choosing.some(key => view[key] !== before?.view[key])) {
    const choice = choiceOf(view);
    tree = new Tree(choice, times && (choice.row || choice.range) ? times.valuesOf(choice)
                                                                  : stacks.values[choice.type]);
  }
  return {
    view,
    tree,
    search : before?.view.search === view.search ? before.search : searchOf(view.search)
  };
}

function viewInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return /** @type {View} */ (
      Object.fromEntries(Object.keys(DEFAULT_VIEW).map(key => [key, given.get(key) ?? ''])));
}

/** @param {View} view */
function hashOf(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(entry => entry[1] !== ''))}`;
}

let shown = shownOf(viewInAddress());

/** @param {View} view */
function show(view) {
  shown = shownOf(view, shown);
  render();
}

/**
 * @param {Partial<View>} change
 * @param {boolean} replaces Whether it is too small a step for Back to undo by itself.
 */
function go(change, replaces = false) {
  const view = {...shown.view, ...change};
  try {
    if (hashOf(view) !== hashOf(shown.view))
      history[replaces ? 'replaceState' : 'pushState'](null, '', hashOf(view));
  } catch {
    // A sandboxed frame has no history. The page works without it.
  }
  show(view);
}

/** @param {number} value */
function inUnits(value) { return quantity(value, data.types[shown.tree.choice.type].unit); }

/** @param {number} value */
function withShare(value) { return `${inUnits(value)} (${percent(value, shown.tree.root.value)})`; }

/** @param {Change} change */
function changeText(change) {
  return describeChange(change, data.types[shown.tree.choice.type].unit);
}
