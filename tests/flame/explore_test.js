// The timeline, the table of functions, and one function's callers, callees and lines. pages.c
// describes the profile "timed".
'use strict';

const {deepStrictEqual : same, match, ok} = require('assert');
const {readFileSync} = require('fs');
const {browser, text, point, frame, push, nameAt, pick, search, rows} = require('./screen.js');

const NAMES_PX = 170;

/** How far down the threads' canvas each thing is. */
const Y = {
  server : 10,
  reader : 32,
  request : 50,
  query : 64,
  writer : 82,
  tool : 104
};

/** A point of the timeline, at a time in seconds or else among the names. */
const spot = (y, seconds) => browser.run((y, seconds, namesPx) => {
  const {left, top, width} = document.getElementById('tracks-canvas').getBoundingClientRect();
  return {x : left + (seconds === null ? 40 : namesPx + seconds * (width - namesPx)), y : top + y};
}, y, seconds ?? null, NAMES_PX);

async function setRange(range) {
  await browser.run(range => location.hash = `range=${range}`, range);
  await browser.settle();
}

/** The red, green, blue and opacity of the threads' canvas at a point of the screen. */
const pixel = where => browser.run(({x, y}) => {
  const canvas = document.getElementById('tracks-canvas');
  const {left, top} = canvas.getBoundingClientRect();
  const copy = new OffscreenCanvas(1, 1).getContext('2d');
  copy.drawImage(canvas, -Math.round(x - left), -Math.round(y - top));
  return [...copy.getImageData(0, 0, 1, 1).data ];
}, where);

const names = async () => (await rows('table-rows')).map(row => row[2]);

module.exports = {
  async a_profile_without_times_has_no_timeline() {
    await browser.open('plain.html');
    same(await text('timeline'), null);
  },

  async the_bars_show_when_a_thread_ran_and_what_a_search_finds() {
    await browser.open('timed.html');
    same([ (await pixel(await spot(Y.tool, 0.5)))[3], (await pixel(await spot(Y.tool, 0.95)))[3] ],
         [ 0, 255 ]);
    await search('render');
    const purple = [ 0x8a, 0x3f, 0xd1, 255 ].join();
    same(
        [
          (await pixel(await spot(Y.reader, 0.3))).join() === purple,
          (await pixel(await spot(Y.reader, 0.7))).join() === purple
        ],
        [ false, true ]);
  },

  async slight_processes_come_after_busy_ones() {
    await browser.open('timed.html');
    const order = await browser.run(() => {
      const track = ([ events, lanes ], i) =>
          ({pid : `${i + 1}`, tid : i + 1, begin : i, times : Array(events), lanes});
      const sizes = [ [ 4, [] ], [ 5, [] ], [ 1, [] ], [ 100, [] ], [ 0, [ [ {} ] ] ] ];
      return arrangeRows(sizes.map(track)).map(row => row.id).join(' ');
    });
    same(order, '2 4 5 1 3');
  },

  async dragging_selects_a_range_for_the_graph_and_the_table() {
    await browser.open('timed.html');
    same(await text('total'), 'cpu: 1.52 s');
    await browser.drag(await spot(Y.writer, 0.85), await spot(Y.reader, 0.65));
    match(await text('selection'),
          /^\+0.6[45]\d*s to \+0.8[45]\d*s .* left out: 20.00 ms without a time$/);
    match(await text('total'), /^cpu: (199|200|201).00 ms$/);
    same([ await nameAt(2, 0.01), await nameAt(2, 0.99) ], [ 'render', 'render' ]);
    await push('table-tab');
    same(await names(), [ 'render', 'main' ]);
    await browser.travel(-2);
    same(await text('total'), 'cpu: 1.52 s');
  },

  async a_range_takes_its_share_of_a_long_wait_and_is_half_open() {
    await browser.open('timed.html');
    await setRange('0.1-0.3');
    same(await text('total'), 'cpu: 300.00 ms');
    await setRange('0.0005-0.0025');
    same(await text('total'), 'cpu: 2.00 ms');
  },

  async a_name_selects_a_process_or_thread_and_a_span_its_time() {
    await browser.open('timed.html');
    for (const [y, total] of [[ Y.server, '1.40 s' ], [ Y.writer, '400.00 ms' ],
                              [ Y.writer, '1.52 s' ]]) {
      await browser.click(await spot(y));
      same(await text('total'), `cpu: ${total}`);
    }
    await browser.move(await spot(Y.query, 0.52));
    match(await text('tooltip'), /^query<b>\n50.00 ms, unfinished\n\+0.5s to \+0.55s/);
    await browser.click(await spot(Y.request, 0.45));
    match(await text('selection'), /^reader 11 /);
    same(await text('total'), 'cpu: 200.00 ms');
    await push('magnify');
    await browser.drag(await spot(Y.reader, 0.6), await spot(Y.reader, 1.01));
    match(await text('selection'), /\+0.5[12]\d*s to \+0.600001s/);
    await push('whole');
    await pick('process', 'tool');
    await browser.move(await spot(10));
    match(await text('tooltip'), /^tool 20\n/);
  },

  async the_table_sorts_filters_and_counts_recursion_once() {
    await browser.open('plain.html');
    await browser.press('f');
    same((await rows('table-rows')).slice(0, 3), [
      [ '600.00 ms 60.0%', '600.00 ms 60.0%', 'copy', '' ],
      [ '200.00 ms 20.0%', '200.00 ms 20.0%', 'sort', '' ],
      [ '100.00 ms 10.0%', '500.00 ms 50.0%', 'parse', '' ]
    ]);
    await push('sort-total');
    same(await names(), [ 'main', 'copy', 'parse', 'render', 'sort' ]);
    await push('sort-name');
    await push('sort-name');
    same(await names(), [ 'sort', 'render', 'parse', 'main', 'copy' ]);
    await search('r');
    same(await names(), [ 'sort', 'render', 'parse' ]);
  },

  async every_call_of_a_large_tree_has_the_sum_of_its_stacks() {
    await browser.open('large.html');
    for (const change of [{}, {invert : '1'}, {invert : '', thread : 'worker 3'}]) {
      const {found, expected} = await browser.run(change => {
        go(change);
        const {tree} = shown;
        const [found, expected] = [ {}, {} ];
        const visit = call => tree.children(call).forEach(child => {
          found[child.path()] = child.value;
          visit(child);
        });
        visit(tree.root);
        for (let stack = 0; stack < stacks.count; stack++) {
          const path = [...stacks.frames.subarray(stacks.starts[stack], stacks.starts[stack + 1]) ];
          const ordered = tree.choice.inverted ? path.reverse() : path;
          for (; ordered.length > 0 && hasLabels(stack, tree.choice); ordered.pop())
            expected[ordered] = (expected[ordered] ?? 0) + tree.values[stack];
        }
        const wrong = Object.keys(expected).filter(path => found[path] !== expected[path]);
        return {
          found : [ Object.keys(found).length, wrong ],
          expected : [ Object.keys(expected).length, [] ]
        };
      }, change);
      ok(expected[0] > 1000);
      same(found, expected);
    }
  },

  async a_long_table_grows_as_it_is_scrolled() {
    await browser.open('narrow.html');
    await browser.press('f');
    const before = (await names()).length;
    await browser.run(() => document.getElementById('table').scrollTo(0, 1e6));
    await browser.settle();
    ok((await names()).length > before);
    await search('/^main$/');
    same((await rows('callees')).length, 6);
    await browser.run(() => document.querySelector('#callees button').click());
    same((await rows('callees')).length, 60);
  },

  async a_function_shows_its_callers_and_callees_and_leads_back() {
    await browser.open('plain.html');
    await browser.move(await frame(2, 0.1));
    await browser.press('f');
    same(await text('function-name'), 'parse');
    same(await rows('callers'), [ [ '500.00 ms 50.0%', 'main' ], [ '100.00 ms 10.0%', 'parse' ] ]);
    same(await rows('callees'), [ [ '400.00 ms 40.0%', 'copy' ], [ '100.00 ms 10.0%', 'parse' ] ]);
    match(await text('source'), /--source/);
    await push('callees');
    same(await text('function-name'), 'copy');
    await push('in-graph');
    match(await text('tooltip'), /^copy\n.*\nTotal 400.00 ms/);
  },

  async source_lines_stay_text_and_follow_the_range() {
    await browser.open('timed.html');
    await setRange('0.55-0.65');
    await browser.press('f');
    const lines = await rows('source');
    same(lines.map(row => row[2]).slice(1), [ '6', '7', '8', '9', '10', '11', '12' ]);
    same(lines[4], [ '100.00 ms 66.7%', '100.00 ms 66.7%', '9', '</script> render.c 9' ]);
    ok(!readFileSync('timed.html', 'utf8').includes('render.c 13'));
  },
};
