// Finding one's way in the graph: long names, narrow frames, search, history and differences.
'use strict';

const {deepStrictEqual : same, match, ok} = require('assert');
const {
  ROW_PX,
  browser,
  text,
  texts,
  point,
  frame,
  push,
  tooltip,
  nameAt,
  colour,
  pick,
  search,
  rows,
  paintedLabels
} = require('./screen.js');

const GREY = [ 0xd5, 0xd9, 0xdf ];

const valueOf = id => browser.run(id => document.getElementById(id).value, id);

/** What the controls and the graph say. */
const look = async () => [await valueOf('process'), await valueOf('type'), await valueOf('search'),
                          await text('total'), await nameAt(2, 0.99)];

module.exports = {
  async long_names_keep_their_method_and_tooltips_stay_small() {
    await browser.open('names.html');
    const labels = await paintedLabels(() => browser.press('t'));
    ok(labels.some(label => /^\u2026.*::insert\(\) const$/.test(label)), labels.join());
    ok(labels.some(label => /^\u2026.*::flush$/.test(label)), labels.join());
    same(await nameAt(2, 0.8), 'storage::detail::Table<>::insert() const');
    ok(await browser.run(() => document.getElementById('tooltip').offsetHeight) < 120);
    same(await search('OnlyInTheFullName'), '10.0% matched (100.00 ms)');
    await push('table-tab');
    same([ await text('function-name'), await text('full-name') ], [
      'storage::detail::Journal<...>::flush', 'storage::detail::Journal<OnlyInTheFullName>::flush'
    ]);
    await browser.open('names.svg');
    ok((await texts('text')).some(label => /^\u2026.*::flush$/.test(label)));
  },

  async colour_tells_whose_code_it_is() {
    await browser.open('names.html');
    same(await texts('#origins span'), [ 'program', 'library', 'kernel', 'Python' ]);
    const [program, library, kernel, python] =
        [ await colour(1, 0.5), await colour(2, 0.1), await colour(2, 0.4), await colour(2, 0.6) ];
    ok(program[0] > program[1] && program[1] > program[2] + 40, `orange: ${program}`);
    ok(library[2] > library[0] + 40, `blue: ${library}`);
    ok(kernel[0] > kernel[2] + 40 && kernel[2] > kernel[1], `red: ${kernel}`);
    ok(python[1] > python[0] && python[1] > python[2] + 40, `green: ${python}`);
    same([ await nameAt(1, 0.5), await nameAt(2, 0.6) ], [ 'main', 'main' ]);
  },

  async the_view_survives_reload_back_and_forward() {
    await browser.open('plain.html');
    const first = await look();
    await pick('process', 'server');
    const second = await look();
    await pick('type', 'samples');
    await browser.click(await frame(2, 0.1));
    await search('copy');
    const last = [ 'server', 'samples', 'copy', 'samples: 800', 'parse' ];
    same(await look(), last);
    await browser.load('Page.reload');
    same(await look(), last);
    await browser.travel(-3);
    same(await look(), second);
    await browser.travel(-1);
    same(await look(), first);
    await browser.travel(4);
    same(await look(), last);
  },

  async nonsense_in_the_address_gives_the_default_view() {
    await browser.open('timed.html');
    const total = await text('total');
    await browser.run(() => location.hash =
                          'type=x&process=y&row=z&range=9-a&window=3-1&zoom=..&narrow=%&sort=q');
    await browser.settle();
    same([ await text('total'), await nameAt(1, 0.5) ], [ total, 'main' ]);
  },

  async search_takes_flags_spaces_and_the_patterns_of_focus() {
    for (const query
             of ['/SORT/i', 'sort ', '^s.rt$', 'nothing|sort', 's[[:alpha:]]+t', '\\<sort\\>']) {
      await browser.open('plain.html');
      same(await search(query), '20.0% matched (200.00 ms)', query);
    }
  },

  async search_goes_to_matches_that_are_narrow_or_far_down() {
    await browser.open('narrow.html');
    await search('needle');
    await browser.press('Enter');
    match(await text('matched'), /^1 of 2: /);
    match(await text('tooltip'), /^needle\n.*\nTotal 2.00 ms/);
    ok(await browser.run(() => document.getElementById('graph').scrollTop) > 0);
    ok((await paintedLabels(() => push('next'))).includes('needle'));
    match(await text('tooltip'), /^needle\n.*\nTotal 1.00 ms/);
    await browser.press('n');
    match(await text('matched'), /^1 of 2: /);
  },

  async a_click_on_narrow_frames_opens_them() {
    await browser.open('narrow.html');
    match(await tooltip(2, 0.9), /^2,001 frames too narrow/);
    await browser.click(await frame(2, 0.9));
    same(await nameAt(2, 0.05), 'leaf_0000');
    await browser.click(await frame(2, 0.99));
    match(await nameAt(2, 0.01), /^leaf_00[2-6]\d$/);
    await browser.press('Backspace');
    same(await nameAt(2, 0.1), 'wide');
  },

  async a_double_click_on_the_bottom_row_zooms_once() {
    await browser.open('ladder.html');
    const height = await browser.run(() => document.getElementById('graph').clientHeight);
    const bottom = await point('graph', 0.2, height - ROW_PX / 2);
    await browser.move(bottom);
    const [name] = (await text('tooltip')).split('\n');
    await browser.click(bottom, 2);
    await browser.press('Enter');
    same((await text('tooltip')).split('\n')[0], name);
  },

  async the_tooltip_follows_scrolling() {
    await browser.open('ladder.html');
    same(await nameAt(3, 0.2), 'step_3');
    await browser.run(pixels => document.getElementById('graph').scrollTo(0, pixels), 5 * ROW_PX);
    await browser.settle();
    match(await text('tooltip'), /^step_8\n/);
  },

  async keys_work_after_a_click_on_the_toolbar() {
    await browser.open('plain.html');
    await push('invert');
    await browser.press('ArrowDown', 'Enter');
    match(await text('tooltip'), /^copy\n/);
    await push('reset');
    await browser.press('ArrowDown', 'ArrowRight');
    match(await text('tooltip'), /^sort\n/);
    await browser.run(() => document.getElementById('type').focus());
    await browser.press('i');
    same([ await nameAt(1, 0.01), await valueOf('type') ], [ 'main', 'cpu' ]);
  },

  async the_toolbar_stays_put_in_a_narrow_window() {
    const places = () =>
        browser.run(() => [...document.querySelectorAll('button, select, input, #graph')].map(
                        each => [each.id, each.getBoundingClientRect().left,
                                 each.getBoundingClientRect().top]));
    await browser.resize(800, 600);
    try {
      await browser.open('plain.html');
      const before = await places();
      await search('copy');
      await browser.click(await frame(2, 0.1));
      await pick('process', 'server');
      await push('theme');
      same(await places(), before);
      same(await browser.run(() => document.documentElement.scrollWidth), 800);
    } finally {
      await browser.resize(1200, 700);
    }
  },

  async a_difference_names_its_files_and_what_is_gone() {
    await browser.open('changed.html');
    same(await text('files'), 'Old: before.prof \u2192 New: after.prof');
    same(await text('hidden-text'), 'Only the old profile has 1 function: gone (100.00 ms)');
    match(await tooltip(1, 0.5), /100.00 ms in calls that only the old profile has/);
    await push('other-side');
    same(await nameAt(2, 0.99), 'gone');
    await browser.travel(-1);
    await push('table-tab');
    ok((await rows('table-rows')).some(row => row[1] === '-100.00 ms gone' && row[4] === 'gone'));
    ok(await browser.run(() => document.querySelector('td.name').offsetWidth) > 150);
  },

  async a_heaps_sampling_noise_is_grey_in_objects_as_in_bytes() {
    await browser.open('heap.html');
    for (const type of ['alloc_space', 'alloc_objects']) {
      await pick('type', type);
      match(await tooltip(1, 0.1), /^leak\n[^]*\(\+300.0%\)$/);
      match(await tooltip(1, 0.999), /^steady\n[^]*\(\+50.0%, within noise\)$/);
      same(await colour(1, 0.998), GREY);
    }
  },
};
