// The pages of /debug/pprof/, from a `cat` that serves them on loopback.
'use strict';

const {deepStrictEqual : same, match, doesNotMatch, ok} = require('assert');
const {spawn, spawnSync} = require('child_process');
const {once} = require('events');
const {existsSync, mkdirSync, readFileSync, writeFileSync} = require('fs');
const {createServer} = require('net');
const {resolve} = require('path');
const {browser, text, texts, push} = require('./screen.js');

const LIBS = `${process.env.BUILDDIR}/.libs`;

async function until(isTrue) {
  while (!await isTrue())
    await new Promise(done => setTimeout(done, 20));
}

let host = null;

async function stopHost() {
  if (host?.exitCode === null) {
    host.stdin.end();
    await once(host, 'exit');
  }
}

/** Opens the index of a new host, and returns its address. The last host ends with the browser. */
async function startHost(variables) {
  await stopHost();
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const {port} = probe.address();
  await once(probe.close(), 'close');
  host =
      spawn('cat', {env : {...process.env, ...variables, CPUPROFILE_HTTP : `127.0.0.1:${port}`}});
  host.stdin.write('ready\n');
  await once(host.stdout, 'data');
  browser.server = `http://127.0.0.1:${port}/`;
  const root = `${browser.server}debug/pprof/`;
  await browser.load('Page.navigate', {url : root});
  return root;
}

browser.exited.then(stopHost);

const HEAP = {
  LD_PRELOAD : `${LIBS}/libcpuprof-heap.so`,
  CPUPROFILE_HEAP_RATE : '1'
};

/** Saves a file by doing `action`, and returns its path. */
async function download(name, action) {
  mkdirSync('downloads', {recursive : true});
  await browser.send('Page.setDownloadBehavior',
                     {behavior : 'allow', downloadPath : resolve('downloads')});
  const begun = browser.wait('Page.downloadWillBegin');
  await action();
  same((await begun).suggestedFilename, name);
  await until(() => existsSync(`downloads/${name}`));
  return `downloads/${name}`;
}

const follow = href =>
    browser.run(href => document.querySelector(`a[href="${href}"]`).click(), href);
const heapRow = async () => (await texts('tr')).find(row => row.startsWith('heap'));

module.exports = {
  async the_live_index_says_how_long_it_waits_and_names_its_files() {
    const root = await startHost(HEAP);
    same((await texts('a')).slice(0, 3), [ 'flame graph (5 s)', 'text (5 s)', 'file (30 s)' ]);
    same(await text('wait'), '');
    await browser.press('Tab');
    match(await text('wait'), /when the sampling is over/);
    const path = await download('heap.prof', () => follow('heap'));
    same([...readFileSync(path).subarray(0, 2) ], [ 0x1f, 0x8b ]);

    await browser.load('Page.navigate', {url : `${root}heap?debug=1`});
    const heap = await browser.run(() => document.body.innerText);
    match(heap, /^heap profile: .*\n.* @ 0x.*\n#\t0x[^]*\t__libc_start_main/);
    writeFileSync('heap.txt', heap);
    same(spawnSync(`${process.env.BUILDDIR}/cpuprof`, [ 'top', 'heap.txt' ]).status, 0);
  },

  async a_live_page_keeps_its_profile_until_it_is_told_to_sample_again() {
    const root = await startHost(HEAP);
    const kept = () => browser.run(() => location.search);
    await browser.load('Page.navigate', {url : `${root}flame?kind=wall&seconds=1`});
    await push('invert');
    const before = [ await text('comments'), await text('total'), await kept() ];
    match(before.join('\n'), /covered.*\nwall: .*\n\?kind=wall&seconds=1&kept=\d+$/);
    await browser.load('Page.reload');
    same([ await text('comments'), await text('total'), await kept() ], before);
    const saved = await download('flame.html', () => push('save'));

    await Promise.all([ browser.wait('Page.loadEventFired'), push('again') ]);
    ok(await kept() !== before[2] && await text('comments') !== before[0]);
    same(await texts('#invert[aria-pressed="true"]'), [ 'Invert' ]);

    // Such an address comes from another tab, which has the profile that this one lacks.
    await browser.send('Page.navigate', {url : `${root}flame?kind=heap&kept=1`});
    await until(async () => /^inuse_space: \d/.test(await text('total').catch(() => '')));

    await browser.open(saved);
    same([ await text('comments'), await text('save') ], [ before[0], null ]);
  },

  async the_live_index_knows_whether_jemalloc_samples_the_heap() {
    const sampling = {
      LD_PRELOAD : `libjemalloc.so.2 ${LIBS}/libcpuprof.so`,
      MALLOC_CONF : 'prof:true'
    };
    if (spawnSync('true', {env : {...process.env, ...sampling}}).stderr.length > 0)
      return console.log('skipped: this needs a jemalloc that can profile');
    await startHost(sampling);
    doesNotMatch(await heapRow(), /\(off\)/);
    await startHost({...sampling, MALLOC_CONF : 'prof:true,prof_active:false'});
    match(await heapRow(), /\(off\)/);
  },
};
