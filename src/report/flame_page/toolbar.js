// The heading, the menus, the search field and the buttons.
'use strict';

const searchField = element('search', HTMLInputElement);

/** The matches that the user is stepping through, and for which search and tree. */
let tour = {
  search : shown.search,
  tree : shown.tree,
  places : /** @type {?ReturnType<Search['places']>} */ (null),
  index : -1
};

/**
 * @param {number} step 1 or -1.
 * @param {boolean} replaces As for `go`.
 */
function goToMatch(step, replaces = false) {
  const {search, tree, view} = shown;
  if (!search)
    return;
  if (view.tab)
    return table.move(step);
  const places = tour.places ??= search.places(tree);
  if (places.length === 0)
    return;
  const isUnderWay = tour.index >= 0;
  tour.index = (Math.max(tour.index, step < 0 ? 0 : -1) + step + places.length) % places.length;
  const {stack, row} = places[tour.index];
  graph.reveal(tree.follow(Array.from({length : row}, (_, i) => tree.functionAt(stack, i))),
               replaces || isUnderWay);
  renderSearch();
}

function matchedText() {
  const {search, tree, view} = shown;
  if (!search)
    return view.search.trim() ? 'Not a valid pattern' : '';
  const {zoomed} = graph;
  const value = search.valueIn(tree, tree.root);
  const place =
      tour.places && tour.index >= 0 ? `${tour.index + 1} of ${tour.places.length}: ` : '';
  const inZoom = zoomed === tree.root || view.tab
                     ? ''
                     : `, ${percent(search.valueIn(tree, zoomed), zoomed.value)} of the zoom`;
  return `${place}${percent(value, tree.root.value)} matched (${inUnits(value)})${inZoom}`;
}

function renderSearch() {
  const {search, tree, view} = shown;
  if (tour.search !== search || tour.tree !== tree)
    tour = {search, tree, places : null, index : -1};
  if (searchField.value !== view.search)
    searchField.value = view.search;
  byId('matched').textContent = byId('matched').title = matchedText();
  enable('previous', search !== null);
  enable('next', search !== null);
}

/**
 * Offers a menu only where there is something to choose.
 * @param {string} id
 * @param {string[][]} entries A text and a value for each.
 * @param {string} value
 */
function fillMenu(id, entries, value, isOffered = entries.length > 1) {
  const menu = element(id, HTMLSelectElement);
  menu.replaceChildren();
  for (const entry of entries)
    menu.add(new Option(entry[0], entry[1], false, entry[1] === value));
  /** @type {HTMLElement} */ (menu.parentElement).hidden = !isOffered;
}

/**
 * @param {'process'|'thread'} key
 * @param {Int32Array} label
 * @param {Choice} scope
 */
function fillLabelMenu(key, label, scope) {
  const chosen = shown.tree.choice[key];
  const values = labelsByWeight(label, scope);
  if (chosen !== ANY && !values.includes(chosen))
    values.push(chosen);
  fillMenu(key, [ [ 'All', '' ], ...values.map(labelName).map(name => [name, name]) ],
           chosen === ANY ? '' : labelName(chosen), label.some(value => value !== label[0]));
}

let menusKey = '';

function renderMenus() {
  const {choice} = shown.tree;
  const key = [ choice.type, choice.process, choice.thread, choice.side ].join();
  if (key === menusKey)
    return;
  menusKey = key;
  fillLabelMenu('process', stacks.processes, {...choice, process : ANY, thread : ANY});
  fillLabelMenu('thread', stacks.threads, {...choice, thread : ANY});
  fillMenu('type', data.types.map(({name}) => [name, name]), data.types[choice.type].name);
  fillMenu('side', [ [ 'New', '' ], [ 'Old', 'old' ] ], choice.side === OLD ? 'old' : '',
           differential);
}

/** Tells of the functions that have no width, because only the other profile has them. */
function renderHidden() {
  const {tree} = shown;
  const {total} = functionCosts(tree);
  const others = total.sides[tree.choice.side === NEW ? OLD : NEW];
  const hidden = total.indexes().filter(func => total.sides[tree.choice.side][func] === 0);
  const names = hidden.sort((a, b) => others[b] - others[a])
                    .slice(0, 3)
                    .map(func => `${fitName(functions[func].name, 40)} (${inUnits(others[func])})`);
  byId('hidden').hidden = hidden.length === 0;
  byId('hidden-text').textContent =
      `Only the ${otherSideName()} profile has ${counted(hidden.length, 'function')}: ` +
      names.join(', ') + (hidden.length > names.length ? `, ${ELLIPSIS}` : '');
  byId('other-side').textContent = `Show ${otherSideName()} widths`;
}

function renderToolbar() {
  const {tree, view} = shown;
  const {choice, root} = tree;
  const total = differential ? changeText(tree.change(root)) : inUnits(root.value);
  byId('total').textContent =
      `${data.types[choice.type].name}: ${root.end > 0 ? total : 'no samples to show'}`;
  byId('invert').setAttribute('aria-pressed', String(choice.inverted));
  byId('graph-tab').setAttribute('aria-pressed', String(!view.tab));
  byId('table-tab').setAttribute('aria-pressed', String(view.tab !== ''));
  enable('invert', !view.tab);
  enable('reset', !view.tab && Boolean(view.zoom || view.narrow));
  renderMenus();
  renderSearch();
  if (differential)
    renderHidden();
}

function showHeading() {
  document.title = byId('title').textContent = data.title;
  byId('legend').hidden = !differential;
  const origins = new Set(functions.map(func => func.origin));
  const keys = ORIGIN_NAMES.flatMap(
      (name, origin) =>
          name && origins.has(origin) ? [ make('span', `origin${origin}`, name) ] : []);
  if (times && stacks.waits.includes(1))
    keys.push(make('span', 'same', 'waiting'));
  byId('origins').append(...(differential || keys.length < 2 ? [] : keys));
  if (differential && data.sides[NEW].name)
    byId('files').textContent = `Old: ${data.sides[OLD].name} \u2192 New: ${data.sides[NEW].name}`;
  byId('losses').append(...data.losses.map(text => textLine(text)));
  if (!loaded.isKept)
    byId('losses').append(
        textLine('The browser cannot keep this profile, so a reload samples afresh.'));
  byId('again').hidden = byId('save').hidden = !isLive;
  data.sides.forEach(({comments}, side) => {
    const prefix = !differential ? '' : side === NEW ? 'New: ' : 'Old: ';
    if (comments.length > 0)
      byId('comments').append(textLine(prefix + comments.join(' \u00b7 ')));
  });
  if (data.remark)
    byId('comments').prepend(textLine(data.remark));
}

function invert() {
  const inverted = !shown.tree.choice.inverted;
  go({invert : inverted === data.inverted ? '' : String(Number(inverted)), zoom : '', narrow : ''});
}

/** It opens at the function that the user was looking at in the graph. */
function showTable() {
  const {func} = graph.current();
  go({tab : 'functions', ...(func !== ROOT && !shown.view.tab && {function : functionKeys[func]})});
}

function switchTheme() { go({theme : palette === LIGHT ? 'dark' : 'light'}, true); }

/**
 * @param {string} id
 * @param {(value: string) => Partial<View>} change
 */
function onChoice(id, change) {
  const menu = element(id, HTMLSelectElement);
  menu.addEventListener('change', () => go(change(menu.value)));
}

onChoice('process', process => ({process, thread : '', row : ''}));
onChoice('thread', thread => ({thread, row : ''}));
onChoice('type', type => ({type}));
onChoice('side', widths => ({widths}));
searchField.addEventListener('input',
                             () => go({search : searchField.value}, shown.view.search !== ''));
onClick('previous', () => goToMatch(-1));
onClick('next', () => goToMatch(1));
onClick('graph-tab', () => go({tab : ''}));
onClick('table-tab', showTable);
onClick('invert', invert);
onClick('reset', () => graph.reset());
onClick('theme', switchTheme);
onClick('other-side', () => go({widths : shown.tree.choice.side === NEW ? 'old' : ''}));
onClick('save', savePage);
onClick('again', () => {
  byId('total').textContent = `Sampling${ELLIPSIS}`;
  if (loaded.isKept)
    location.assign(keptAddress(null));
  else
    location.reload();
});
