// Times each action on two pages, the second with ten times the stacks of the first. Then times
// loading a third, which has a timeline, and selecting ranges in it.
'use strict';

const {Browser} = require('../tests/flame/browser.js');

const MAX_RATIO = 12;
const FRAME_MS = 1000 / 60;

const ACTIONS = [ 'hover', 'zoom', 'scroll', 'invert', 'thread', 'type', 'search' ];
const ROUNDS = 10;
const MAX_TIMED_LOAD_MS = 2000;
const MAX_RANGE_MS = 100;

/** Runs in the page. Reading a pixel makes the canvas do its painting now. */
function act(name, rounds) {
  const byId = id => document.getElementById(id);
  const {left, top} = byId('canvas').getBoundingClientRect();
  const mouse = (type, row) => byId('canvas').dispatchEvent(
      new MouseEvent(type, {clientX : left + 5, clientY : top + row * 20 + 10}));
  const set = (id, type, property, value) => {
    byId(id)[property] = value;
    byId(id).dispatchEvent(new Event(type));
  };
  const actions = {
    hover : round => mouse('mousemove', round),
    zoom : round => mouse('click', round % 2 ? 0 : 2 + round),
    scroll : round => set('graph', 'scroll', 'scrollTop', round % 2 ? 0 : 100),
    invert : () => byId('invert').click(),
    thread : round => set('thread', 'change', 'selectedIndex', round % 2 ? 0 : 1),
    type : round => set('type', 'change', 'selectedIndex', round % 2),
    search : round => set('search', 'input', 'value', `function_1${round}`),
  };
  const pixel = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently : true});
  for (let round = 0; round < rounds; round++) {
    actions[name](round);
    pixel.drawImage(byId('canvas'), 0, 0);
    pixel.getImageData(0, 0, 1, 1);
  }
}

/** The CPU time of the page's thread since it was opened. */
async function busyMs(browser) {
  const {metrics} = await browser.send('Performance.getMetrics');
  return 1000 * metrics.find(metric => metric.name === 'TaskDuration').value;
}

async function measure(browser, path) {
  await browser.open(path);
  const times = {load : await busyMs(browser)};
  for (const name of ACTIONS) {
    const before = await busyMs(browser);
    await browser.run(act, name, ROUNDS);
    times[name] = (await busyMs(browser) - before) / ROUNDS;
    await browser.settle();
  }
  return times;
}

/** The slowest of some drags, from a sliver of the time to nearly all, each until it is painted. */
async function slowestRangeMs(browser) {
  const {left, top, width} = await browser.run(
      () => document.getElementById('sum-canvas').getBoundingClientRect().toJSON());
  const total = () => browser.run(() => document.getElementById('total').textContent);
  let slowest = 0;
  for (const share of [0.5, 0.02, 0.85, 0.2, 0.7]) {
    const [totalBefore, before] = [ await total(), await busyMs(browser) ];
    await browser.drag({x : left + width - 2, y : top + 20},
                       {x : left + width * (1 - share), y : top + 20});
    await browser.settle();
    slowest = Math.max(slowest, await busyMs(browser) - before);
    if (await total() === totalBefore)
      throw new Error('the drag selected nothing');
  }
  return slowest;
}

function judge(name, ms, most) {
  console.log(`flame ${name}: ${ms.toFixed(0)} ms, at most ${most}${ms > most ? ': MISSED' : ''}`);
  if (ms > most)
    process.exitCode = 1;
}

async function measureTimed(browser, path) {
  await browser.open(path);
  judge('load of a million timed samples', await busyMs(browser), MAX_TIMED_LOAD_MS);
  judge('range in the graph', await slowestRangeMs(browser), MAX_RANGE_MS);
  await browser.press('i');
  judge('range in the inverted graph', await slowestRangeMs(browser), MAX_RANGE_MS);
  await browser.press('f');
  await browser.settle();
  judge('range in the table', await slowestRangeMs(browser), MAX_RANGE_MS);
}

async function main(browser) {
  await browser.start(1400, 800);
  await browser.send('Performance.enable', {timeDomain : 'threadTicks'});
  const small = await measure(browser, process.argv[2]);
  const large = await measure(browser, process.argv[3]);
  for (const name in large) {
    // Nobody sees a difference within one frame of the screen.
    const ratio = Math.max(large[name], FRAME_MS) / Math.max(small[name], FRAME_MS);
    console.log(
        `flame ${name}: ${large[name].toFixed(1)} ms, against ${small[name].toFixed(1)} ms` +
        ` for a tenth of the stacks${ratio > MAX_RATIO ? ': MISSED' : ''}`);
    if (ratio > MAX_RATIO)
      process.exitCode = 1;
  }
  await measureTimed(browser, process.argv[4]);
}

const browser = new Browser();
main(browser).finally(() => browser.close());
