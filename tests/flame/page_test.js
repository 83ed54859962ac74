// Uses the graphs of pages.c with mouse and keyboard, and judges by the text and pixels on screen.
'use strict';

const {deepStrictEqual : same, notDeepStrictEqual : differs, match, ok} = require('assert');
const {readFileSync} = require('fs');
const {ROW_PX, browser, text, texts, point, frame, push, tooltip, nameAt, colour, pick, search} =
    require('./screen.js');

const GREY = [ 0xd5, 0xd9, 0xdf ];
const MATCH = [ 0xc9, 0x9a, 0xf7 ];
const ODD_NAMES = [
  '</script><b>bold</b>', '<!--<script>', '"quoted" \'too\' \\u0041 &lt; ]]>', 'line?gap',
  'bad\ufffd\ufffd\ufffd\ufffd', 'bell?????', '@DATA@ %s \u95a2\u{1f525}', '__proto__'
];

const svgBoxes = () => browser.run(() => [...document.querySelectorAll('g')].map(group => {
  const box = group.querySelector('rect');
  const {x, y, width} = box.getBBox();
  return {
    lines : group.firstChild.textContent.split('\n'),
    x,
    y,
    width,
    fill : box.getAttribute('fill')
  };
}));

module.exports = {
  async the_page_shows_title_total_comments_and_places() {
    await browser.open('plain.html');
    same(await text('title'), 'A server');
    same(await text('total'), 'cpu: 1.00 s');
    match(await text('comments'), /samples: 1000, lost 0/);
    same(await tooltip(2, 0.6),
         'render\nrender.c:7\nTotal 300.00 ms (30.0%) \u00b7 Self 100.00 ms (10.0%)');
    same([ await nameAt(2, 0.49), await nameAt(2, 0.51) ], [ 'parse', 'render' ]);
    same([ await tooltip(3, 0.9), await text('side'), await text('legend') ], [ null, null, null ]);
  },

  async a_click_zooms_and_reset_returns() {
    await browser.open('plain.html');
    const render = await colour(2, 0.6);
    await browser.click(await frame(2, 0.6));
    same([ await nameAt(2, 0.01), await nameAt(3, 0.65), await nameAt(3, 0.68) ],
         [ 'render', 'copy', undefined ]);
    same(await colour(2, 0.01), render);
    await push('reset');
    same(await nameAt(2, 0.01), 'parse');
  },

  async search_marks_frames_and_counts_a_sample_once() {
    await browser.open('plain.html');
    same(await search('PARSE'), '50.0% matched (500.00 ms)');
    same(await colour(2, 0.3), MATCH);
    differs(await colour(2, 0.6), MATCH);
    await browser.press('Escape');
    same(await search('/^(copy|sort)$/'), '80.0% matched (800.00 ms)');
    await browser.click(await frame(2, 0.6));
    match(await text('matched'), /^80.0% .*, 66.7% of the zoom$/);
    same(await search('/(/'), 'Not a valid pattern');
    await browser.press('Escape');
    same(await text('matched'), '');
  },

  async the_inverted_view_starts_from_the_leaves() {
    await browser.open('plain.html');
    await push('invert');
    match(await tooltip(1, 0.5), /^copy\n.*\nSelf 600.00 ms/);
    same([ await nameAt(2, 0.3), await nameAt(2, 0.5) ], [ 'parse', 'render' ]);
    await browser.open('inverted.html');
    same(await nameAt(1, 0.5), 'copy');
  },

  async menus_choose_process_thread_and_type() {
    await browser.open('plain.html');
    await pick('process', 'server');
    same(await text('total'), 'cpu: 800.00 ms');
    same(await texts('#thread option'), [ 'All', 'reader', 'writer' ]);
    await pick('thread', 'writer');
    same(await search('copy'), '66.7% matched (200.00 ms)');
    await browser.click(await frame(3, 0.1));
    await pick('type', 'samples');
    match(await tooltip(3, 0.99), /^copy\n.*\nTotal 200 \(66.7%\)/);
  },

  async the_keyboard_moves_zooms_and_inverts() {
    await browser.open('plain.html');
    await browser.press('ArrowDown', 'ArrowDown', 'ArrowRight', 'ArrowRight', 'ArrowLeft');
    match(await text('tooltip'), /^render\n/);
    await browser.press('Enter');
    same(await nameAt(2, 0.01), 'render');
    await browser.press('Backspace');
    same(await nameAt(2, 0.01), 'parse');
    await browser.press('Enter', 'ArrowUp');
    match(await text('tooltip'), /^main\n/);
    await browser.press('Escape');
    same(await nameAt(2, 0.01), 'parse');
    await browser.press('i');
    same(await nameAt(1, 0.01), 'copy');
  },

  async the_theme_follows_the_system_and_can_be_switched() {
    const background = () => browser.run(() => getComputedStyle(document.body).backgroundColor);
    await browser.open('plain.html', 'dark');
    same(await background(), 'rgb(20, 23, 28)');
    differs(await colour(0, 0.5), GREY);
    await browser.press('t');
    same([ await background(), await colour(0, 0.5) ], [ 'rgb(255, 255, 255)', GREY ]);
  },

  async a_difference_shows_growth_shrinkage_and_noise() {
    await browser.open('changed.html');
    const [grew, shrank] = [ await colour(2, 0.3), await colour(2, 0.6) ];
    ok(grew[0] > grew[2] + 40 && shrank[2] > shrank[0] + 40);
    same(await colour(2, 0.9), GREY);
    match(await tooltip(2, 0.3), /250.00 ms \u2192 500.00 ms \(\+100.0%\)$/);
    match(await tooltip(2, 0.9), /\+2.6%, within noise/);
    await pick('side', 'Old');
    match(await tooltip(2, 0.99), /^gone\n[^]*100.00 ms \u2192 0 \(-100.0%\)$/);
  },

  async names_stay_text_in_the_page() {
    new TextDecoder('utf-8', {fatal : true}).decode(readFileSync('odd.html'));
    await browser.open('odd.html');
    same(await text('title'), '</title></text><i>&');
    for (const [index, name] of ODD_NAMES.entries())
      same((await tooltip(1, (index + 0.5) / ODD_NAMES.length)).split('\n').slice(0, 2),
           [ name, `${name}.c:7` ]);
    same(await texts('#thread option'), [ 'All', ...ODD_NAMES ]);
    same(await text('comments'), ODD_NAMES.join(' \u00b7 '));
    same([ await texts('b, i'), await text('process') ], [ [], null ]);
  },

  async the_policy_refuses_a_style_that_is_not_the_pages_own() {
    await browser.open('plain.html');
    await browser.run(() => document.body.setAttribute('style', 'display: none'));
    await browser.settle();
    same(await text('title'), 'A server');
    match(browser.problems.splice(0).join(), /Content Security Policy/);
  },

  async a_deep_stack_scrolls_to_its_end() {
    await browser.open('deep.html');
    same(await text('comments'), 'Negative values are left out.');
    await browser.run(() => document.getElementById('graph').scrollTo(0, 1e9));
    await browser.settle();
    const height = await browser.run(() => document.getElementById('graph').clientHeight);
    await browser.move(await point('graph', 0.5, height - ROW_PX / 2));
    match(await text('tooltip'), /^bottom\n/);
  },

  async an_empty_profile_says_so() {
    await browser.open('empty.html');
    await browser.press('ArrowDown', 'Enter', 'i');
    same(await text('total'), 'cpu: no samples to show');
    await browser.open('empty.svg');
    ok((await texts('text')).includes('There are no samples to show.'));
  },

  async the_picture_has_true_widths_and_no_script() {
    await browser.open('plain.svg');
    const boxes = await svgBoxes();
    const [all, render] = [ boxes[0], boxes.find(box => box.lines[0] === 'render') ];
    same([ boxes.length, render.lines ], [ 8, [ 'render', '300.00 ms, 30.0%', 'render.c:7' ] ]);
    ok(Math.abs(render.width - 0.3 * all.width) < 1 &&
       Math.abs(render.x - all.x - all.width / 2) < 1);
    ok(render.y < all.y);
    same(await texts('script, parsererror'), []);
    await browser.open('inverted.svg');
    same((await svgBoxes())[1].lines.slice(0, 2), [ 'copy', '600.00 ms, 60.0%' ]);
  },

  async the_picture_shows_a_difference_and_what_it_leaves_out() {
    await browser.open('changed.svg');
    const [, , parse, render, sort] = await svgBoxes();
    same(parse.lines[1], '500.00 ms, 50.0%, was 250.00 ms (+100.0%)');
    match([ parse.fill, render.fill, sort.fill ].join(), /^#f.....,#8...f.,#d5d9df$/);
    match((await texts('text')).join(), /only the old profile has are not drawn: 100.00 ms/);
    await browser.open('deep.svg');
    match((await texts('text')).join(), /deepest frames are not drawn/);
  },

  async names_stay_text_in_the_picture() {
    await browser.open('odd.svg');
    same((await svgBoxes()).slice(1).map(box => box.lines[0]), ODD_NAMES);
    same(await texts('.title'), [ '</title></text><i>&' ]);
    same(await texts('script, b, i, parsererror'), []);
  },
};
