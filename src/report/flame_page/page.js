// The page's state, and its controls. A user's text reaches the document only as text nodes.
'use strict';

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind))
    throw new Error(`the page has no ${id}`);
  return found;
}

const ui = {
  title : element('title', HTMLElement),
  total : element('total', HTMLElement),
  losses : element('losses', HTMLElement),
  legend : element('legend', HTMLElement),
  search : element('search', HTMLInputElement),
  matched : element('matched', HTMLElement),
  process : element('process', HTMLSelectElement),
  thread : element('thread', HTMLSelectElement),
  type : element('type', HTMLSelectElement),
  side : element('side', HTMLSelectElement),
  invert : element('invert', HTMLButtonElement),
  reset : element('reset', HTMLButtonElement),
  theme : element('theme', HTMLButtonElement),
  graph : element('graph', HTMLElement),
  extent : element('extent', HTMLElement),
  canvas : element('canvas', HTMLCanvasElement),
  tooltip : element('tooltip', HTMLElement),
  comments : element('comments', HTMLElement),
};

/** @type {Data} */
const data = JSON.parse(element('data', HTMLScriptElement).text);
const differential = data.comments.length > 1;
const stacks = new Stacks(data);
const painter = new Painter(ui.canvas, stacks.names);
data.stacks = [];

let tree = new Tree(
    stacks,
    {type : data.defaultType, process : ANY, thread : ANY, side : NEW, inverted : data.inverted});
let zoomed = tree.root;
/** @type {Box[][]} */
let rows = [];
/** @type {?Call} Where the keyboard is. */
let selected = null;
/** @type {?Uint8Array} By function, whether the search finds it. */
let matched = null;

/** @param {Call} call */
function nameOf(call) { return call.func === ROOT ? 'all' : stacks.names[call.func]; }

function sampleType() { return data.types[tree.choice.type]; }

/**
 * @param {string} text
 * @param {string} className
 */
function textLine(text, className = '') {
  return Object.assign(document.createElement('div'), {textContent : text, className});
}

/**
 * A call's box, or else the one that stands for it and its narrow siblings.
 * @param {Call} call
 */
function boxOf(call) {
  return rows[call.row]?.find(box => box.call === call ||
                                     (box.narrowCount > 0 && box.call.parent === call.parent));
}

/** @param {Box} box */
function paintBox(box) {
  const {call, narrowCount} = box;
  const {grey, match, page} = painter.palette;
  if (narrowCount > 0 && call.parent) {
    const narrow = matched ? tree.children(call.parent).slice(-narrowCount) : [];
    const found = narrow.filter(each => matched?.[each.func]).length;
    painter.add(box, found > 0 ? blend(grey, match, 0.3) : blend(grey, page, 0.3),
                `${narrowCount} narrow` + (found > 0 ? `, ${found} matched` : ' frames'));
    return;
  }
  const colour = differential ? painter.changeColour(tree.change(call, sampleType()))
                              : painter.nameColour(call);
  const faded = matched || call.row < zoomed.row;
  const found = call.func !== ROOT && matched?.[call.func];
  painter.add(box, found ? match : blend(colour, page, faded ? 0.5 : 0), nameOf(call));
}

function paint() {
  const {clientWidth, clientHeight, scrollTop} = ui.graph;
  painter.begin(clientWidth, clientHeight, scrollTop);
  const end = Math.ceil((scrollTop + clientHeight) / ROW_PX);
  for (const row of rows.slice(Math.floor(scrollTop / ROW_PX), end))
    row.forEach(paintBox);
  painter.finish();
  const box = selected && boxOf(selected);
  if (box)
    painter.outline(box);
}

function arrange() {
  rows = layOut(tree, zoomed, ui.graph.clientWidth);
  ui.extent.style.height = `${rows.length * ROW_PX}px`;
  ui.reset.disabled = zoomed === tree.root;
  paint();
}

/** @param {Call} call */
function scrollToCall({row}) {
  const least = (row + 4) * ROW_PX - ui.graph.clientHeight;
  ui.graph.scrollTop = Math.min(Math.max(ui.graph.scrollTop, least), (row - 1) * ROW_PX);
}

/** @param {Call} call */
function zoom(call) {
  zoomed = call;
  ui.tooltip.hidden = true;
  arrange();
  scrollToCall(call);
  showMatched();
}

function showMatched() {
  if (!matched)
    return;
  const value = tree.matchedValue(tree.root, matched);
  const inZoom = zoomed === tree.root
                     ? ''
                     : `, ${percent(tree.matchedValue(zoomed, matched), zoomed.value)} of the zoom`;
  ui.matched.textContent =
      `${percent(value, tree.root.value)} matched (${quantity(value, sampleType().unit)})${inZoom}`;
}

function search() {
  matched = null;
  ui.matched.textContent = '';
  try {
    const finds = parseQuery(ui.search.value);
    if (ui.search.value !== '')
      matched = Uint8Array.from(stacks.names, name => Number(finds(name)));
  } catch {
    ui.matched.textContent = 'Not a valid pattern';
  }
  showMatched();
  paint();
}

/**
 * Offers a menu only where there is something to choose.
 * @param {HTMLSelectElement} menu
 * @param {[string, number][]} entries
 * @param {number} value
 * @param {boolean} offered
 */
function fillMenu(menu, entries, value, offered = entries.length > 1) {
  menu.replaceChildren();
  for (const [text, number] of entries)
    menu.add(new Option(text, String(number), false, number === value));
  /** @type {HTMLElement} */ (menu.parentElement).hidden = !offered;
}

/**
 * @param {'process'|'thread'} key
 * @param {Int32Array} label
 * @param {Choice} scope
 */
function fillLabelMenu(key, label, scope) {
  const chosen = tree.choice[key];
  const values = stacks.labelsByWeight(label, scope);
  if (chosen !== ANY && !values.includes(chosen))
    values.push(chosen);
  /** @type {[string, number][]} */
  const entries = values.map(value => [data.strings[value] || '(none)', value]);
  fillMenu(ui[key], [ [ 'All', ANY ], ...entries ], chosen,
           label.some(value => value !== label[0]));
}

function showChoice() {
  const {choice, root} = tree;
  const {name, unit} = sampleType();
  fillLabelMenu('process', stacks.processes, {...choice, process : ANY, thread : ANY});
  fillLabelMenu('thread', stacks.threads, {...choice, thread : ANY});
  ui.invert.setAttribute('aria-pressed', String(choice.inverted));
  const total = differential ? describeChange(tree.change(root, sampleType()), unit)
                             : quantity(root.value, unit);
  ui.total.textContent = root.end > 0 ? `${name}: ${total}` : `${name}: no samples to show`;
}

/** @param {Partial<Choice>} change */
function choose(change) {
  tree = new Tree(stacks, {...tree.choice, ...change});
  selected = null;
  showChoice();
  zoom('inverted' in change ? tree.root : tree.counterpart(zoomed));
}

/** @param {Call} call */
function describeCall(call) {
  const {unit} = sampleType();
  /** @param {number} value */
  const amount = value => `${quantity(value, unit)} (${percent(value, tree.root.value)})`;
  const name = nameOf(call);
  const lines = [
    textLine(name.length > TOOLTIP_NAME_MAX ? name.slice(0, TOOLTIP_NAME_MAX) + '\u2026' : name,
             'name'),
    textLine(describePlace(data, call.func), 'place'),
  ];
  if (tree.choice.inverted)
    lines.push(textLine(`${call.row === 1 ? 'Self' : 'Total'} ${amount(call.value)}`));
  else
    lines.push(textLine(`Total ${amount(call.value)} \u00b7 Self ${amount(tree.selfValue(call))}`));
  if (differential)
    lines.push(textLine(describeChange(tree.change(call, sampleType()), unit)));
  return lines;
}

/**
 * @param {HTMLElement[]} lines
 * @param {number} x
 * @param {number} y
 */
function showTooltip(lines, x, y) {
  ui.tooltip.replaceChildren(...lines);
  ui.tooltip.hidden = false;
  const {offsetWidth, offsetHeight, style} = ui.tooltip;
  const fitsBelow = y + ROW_PX + offsetHeight < innerHeight;
  style.left = `${Math.max(0, Math.min(x + 12, innerWidth - offsetWidth - 8))}px`;
  style.top = `${Math.max(0, fitsBelow ? y + ROW_PX : y - offsetHeight - ROW_PX)}px`;
}

/** @param {MouseEvent} event */
function boxAt({clientX, clientY}) {
  const {left, top} = ui.graph.getBoundingClientRect();
  const x = clientX - left;
  const row = rows[Math.floor((clientY - top + ui.graph.scrollTop) / ROW_PX)];
  return row?.find(box => x >= box.x && x < box.x + box.width);
}

/** @param {MouseEvent} event */
function hover(event) {
  const box = boxAt(event);
  ui.canvas.style.cursor = box ? 'pointer' : '';
  ui.tooltip.hidden = true;
  if (!box)
    return;
  const lines = box.narrowCount === 0 ? describeCall(box.call) : [
    textLine(`${box.narrowCount} frames too narrow to draw`, 'name'),
    textLine('Zoom in, or reach them with the arrow keys.', 'place'),
  ];
  showTooltip(lines, event.clientX, event.clientY);
}

/** @param {MouseEvent} event */
function click(event) {
  const box = boxAt(event);
  selected = null;
  if (box)
    zoom(box.narrowCount > 0 && box.call.parent ? box.call.parent : box.call);
}

/**
 * Moves the keyboard's selection, and the zoom too if it would otherwise be out of sight.
 * @param {?Call|undefined} call
 */
function select(call) {
  if (!call)
    return;
  selected = call;
  if (!boxOf(call))
    zoom(call.row > zoomed.row && call.parent ? call.parent : call);
  scrollToCall(call);
  paint();
  const {left, top} = ui.graph.getBoundingClientRect();
  showTooltip(describeCall(call), left + (boxOf(call)?.x ?? 0),
              top + call.row * ROW_PX - ui.graph.scrollTop + 4);
}

/**
 * @param {Call} call
 * @param {number} step
 */
function sibling(call, step) {
  const siblings = call.parent ? tree.children(call.parent) : [];
  return siblings[siblings.indexOf(call) + step] ?? call;
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.classList.toggle('dark', dark);
  ui.theme.textContent = dark ? 'Light' : 'Dark';
  painter.palette = dark ? DARK : LIGHT;
  paint();
}

function reset() {
  selected = null;
  zoom(tree.root);
}

function clearSearchOrReset() {
  if (ui.search.value === '')
    return reset();
  ui.search.value = '';
  search();
}

/** @type {Record<string, ((call: Call) => void)|undefined>} */
const GRAPH_KEYS = {
  ArrowUp : call => select(call.parent ?? call),
  ArrowDown : call => select(tree.children(call)[0]),
  ArrowLeft : call => select(sibling(call, -1)),
  ArrowRight : call => select(sibling(call, 1)),
  Enter : call => {
    zoom(call);
    select(call);
  },
};

/** @type {Record<string, (() => void)|undefined>} */
const PAGE_KEYS = {
  '/' : () => {
    ui.search.focus();
    ui.search.select();
  },
  'i' : () => ui.invert.click(),
  't' : () => ui.theme.click(),
  'backspace' : () => zoom(zoomed.parent ?? zoomed),
  'escape' : clearSearchOrReset,
};

/** @param {KeyboardEvent} event */
function press(event) {
  const {key, target} = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target instanceof HTMLSelectElement)
    return;
  if (target === ui.search) {
    if (key !== 'Enter' && key !== 'Escape')
      return;
    ui.graph.focus();
  }
  const graphAction = target === ui.graph || target === document.body ? GRAPH_KEYS[key] : undefined;
  const pageAction = PAGE_KEYS[key.toLowerCase()];
  graphAction?.(selected ?? zoomed);
  pageAction?.();
  if (graphAction || pageAction)
    event.preventDefault();
}

function showHeading() {
  document.title = ui.title.textContent = data.title;
  ui.legend.hidden = !differential;
  ui.losses.append(...data.losses.map(text => textLine(text)));
  data.comments.forEach((comments, side) => {
    const prefix = !differential ? '' : side === NEW ? 'New: ' : 'Old: ';
    if (comments.length > 0)
      ui.comments.append(textLine(prefix + comments.join(' \u00b7 ')));
  });
  if (data.remark)
    ui.comments.prepend(textLine(data.remark));
  fillMenu(ui.type, data.types.map((type, index) => [type.name, index]), data.defaultType);
  fillMenu(ui.side, [ [ 'New', NEW ], [ 'Old', OLD ] ], NEW, differential);
}

function listen() {
  ui.search.addEventListener('input', search);
  ui.process.addEventListener('change',
                              () => choose({process : Number(ui.process.value), thread : ANY}));
  ui.thread.addEventListener('change', () => choose({thread : Number(ui.thread.value)}));
  ui.type.addEventListener('change', () => choose({type : Number(ui.type.value)}));
  ui.side.addEventListener('change', () => choose({side : Number(ui.side.value)}));
  ui.invert.addEventListener('click', () => choose({inverted : !tree.choice.inverted}));
  ui.reset.addEventListener('click', reset);
  ui.theme.addEventListener('click', () => setTheme(painter.palette === LIGHT));
  ui.canvas.addEventListener('mousemove', hover);
  ui.canvas.addEventListener('mouseleave', () => ui.tooltip.hidden = true);
  ui.canvas.addEventListener('click', click);
  ui.graph.addEventListener('scroll', paint);
  document.addEventListener('keydown', press);
  // It also reports the first size, which draws the graph.
  new ResizeObserver(arrange).observe(ui.graph);
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
showHeading();
showChoice();
listen();
ui.graph.focus();
