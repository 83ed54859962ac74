// One function, beside the table: its names, callers, callees and source lines.
'use strict';

const FIRST_NEIGHBOURS = 6;
const CONTEXT_LINES = 3;

/**
 * @param {string} id
 * @param {Sums} sums
 */
function showNeighbours(id, sums, most = FIRST_NEIGHBOURS) {
  const values = sums.sides[shown.tree.choice.side];
  const order = sums.indexes().sort((a, b) => values[b] - values[a]);
  const rows = order.slice(0, most).map(
      func => functionRow(func, [
        valueCell(values[func]), ...(differential ? [ changeCell(sums.change(func)) ] : []),
        nameCell(func)
      ]));
  const more = make('button', '', `${quantity(order.length - rows.length, '')} more`);
  more.addEventListener('click', () => showNeighbours(id, sums, most * 10));
  byId(id).replaceChildren(rows.length > 0 ? make('table', '', ...rows) : textLine('None', 'quiet'),
                           ...(order.length > rows.length ? [ more ] : []));
}

/**
 * @param {Map<number, string>} code
 * @param {Map<number, number[]>} costs By line: its own and its total.
 */
function sourceRows(code, costs) {
  const rows = [];
  let next = 1;
  for (const sampled of [...costs.keys()].sort((a, b) => a - b)) {
    if (next > 1 && sampled - CONTEXT_LINES > next && code.size > 0)
      rows.push(make('tr', 'gap', make('td', ''), make('td', ''), make('td', 'line', '\u22ee')));
    for (next = Math.max(next, sampled - CONTEXT_LINES); next <= sampled + CONTEXT_LINES; next++)
      if (code.has(next) || costs.has(next))
        rows.push(make('tr', '', ...(costs.get(next) ?? [ 0, 0 ]).map(valueCell),
                       make('td', 'line', String(next)), make('td', 'code', code.get(next) ?? '')));
  }
  return rows;
}

/** @param {{self: Sums, total: Sums}} lines */
function sourceListings({self, total}) {
  if (!source)
    return [ textLine('For source lines, make the page with cpuprof flame --source.', 'quiet') ];
  /** @type {Map<string, Map<number, number[]>>} */
  const files = new Map();
  for (const place of total.indexes().filter(place => place > 0)) {
    const {file, line} = source.places[place];
    files.set(file, (files.get(file) ?? new Map()).set(line, [
      self.sides[NEW][place], total.sides[NEW][place]
    ]));
  }
  const listings = [...files ].flatMap(([ file, costs ]) => {
    const code = source.code.get(file);
    const head = make('tr', '', make('th', 'value', 'Self'), make('th', 'value', 'Total'));
    return [
      textLine(file + (code ? '' : ' (not found: see --source-dir)'), 'quiet'),
      make('div', 'listing', make('table', '', head, ...sourceRows(code ?? new Map(), costs)))
    ];
  });
  if (total.sides[NEW][0] > 0)
    listings.push(textLine(`No line is known for ${withShare(total.sides[NEW][0])}.`, 'quiet'));
  return listings;
}

function renderDetails() {
  const func = table.chosen();
  byId('details').hidden = func === undefined;
  if (func === undefined)
    return;
  const {tree} = shown;
  const {name, fullName} = functions[func];
  const {self, total} = functionCosts(tree);
  const {callers, callees, lines} = costsAround(tree, func);
  const heading = fitName(name, TOOLTIP_NAME_MAX);
  byId('function-name').textContent = heading;
  byId('full-name').textContent = fullName || (heading !== name ? name : '');
  byId('function-place').textContent = describePlace(functions[func]);
  const {side} = tree.choice;
  byId('function-cost').textContent = `Total ${withShare(total.sides[side][func])} \u00b7 Self ${
      withShare(self.sides[side][func])}`;
  enable('in-graph', total.sides[side][func] > 0);
  showNeighbours('callers', callers);
  showNeighbours('callees', callees);
  byId('source-title').hidden = differential;
  byId('source').replaceChildren(...(differential ? [] : sourceListings(lines)));
}

/** Searches for the chosen function alone, and goes to its widest box. */
function showInGraph() {
  const func = table.chosen();
  if (func === undefined)
    return;
  go({tab : '', search : `/^${functions[func].name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$/`});
  goToMatch(1, true);
}

onClick('in-graph', showInGraph);
