// Drives one tab of a headless Chromium through its DevTools pipe. It opens only local files, and
// a server of the test's own on loopback.
'use strict';

const {spawn} = require('child_process');
const {once} = require('events');
const {accessSync} = require('fs');
const {resolve} = require('path');
const {pathToFileURL} = require('url');

const FLAGS = [
  '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
  '--disable-background-networking', '--disable-component-update', '--disable-dev-shm-usage',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--remote-debugging-pipe'
];

class Browser {
  constructor() {
    // Chromium refuses to start as root with its sandbox.
    const asRoot = process.getuid() === 0 ? [ '--no-sandbox' ] : [];
    this.child = spawn(process.env.CHROMIUM,
                       [...FLAGS, ...asRoot, `--user-data-dir=${resolve('chromium')}` ],
                       {stdio : [ 'ignore', 'ignore', 'inherit', 'pipe', 'pipe' ]});
    this.waiting = new Map();
    this.lastId = 0;
    /** The start of the addresses that may be fetched too. */
    this.server = 'none:';
    /** Exceptions, breaches of the page's policy, and requests for anything but the page. */
    this.problems = [];
    let rest = '';
    this.child.stdio[4].setEncoding('utf8').on('data', text => {
      const messages = (rest + text).split('\0');
      rest = messages.pop();
      messages.forEach(message => this.receive(JSON.parse(message)));
    });
    this.exited = once(this.child, 'exit');
  }

  receive({id, method, params, result, error}) {
    this.waiting.get(id ?? method)?.({result : result ?? params, error});
    this.waiting.delete(id ?? method);
    // Chromium asks a server for an icon by itself.
    if ((params?.entry ?? params?.request)?.url?.endsWith('/favicon.ico'))
      return;
    if (method === 'Runtime.exceptionThrown' || method === 'Log.entryAdded' ||
        (method === 'Network.requestWillBeSent' && params.request.url !== this.url &&
         !params.request.url.startsWith(this.server)))
      this.problems.push(JSON.stringify(params));
  }

  async wait(key) {
    const gone = this.exited.then(() => ({error : {message : 'Chromium has exited'}}));
    const {result, error} =
        await Promise.race([ new Promise(done => this.waiting.set(key, done)), gone ]);
    if (error)
      throw new Error(error.message);
    return result;
  }

  send(method, params = {}) {
    const id = ++this.lastId;
    this.child.stdio[3].write(JSON.stringify({id, method, params, sessionId : this.session}) +
                              '\0');
    return this.wait(id);
  }

  async start(width, height) {
    const {targetId} = await this.send('Target.createTarget', {url : 'about:blank'});
    this.session = (await this.send('Target.attachToTarget', {targetId, flatten : true})).sessionId;
    for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
      await this.send(`${domain}.enable`);
    await this.resize(width, height);
  }

  resize(width, height) {
    return this.send('Emulation.setDeviceMetricsOverride',
                     {width, height, deviceScaleFactor : 1, mobile : false});
  }

  async open(path, scheme = 'light') {
    accessSync(path);
    this.url = pathToFileURL(path).href;
    await this.send('Emulation.setEmulatedMedia',
                    {features : [ {name : 'prefers-color-scheme', value : scheme} ]});
    await this.load('Page.navigate', {url : this.url});
  }

  /** Sends a command that loads a page, and waits for that. */
  async load(method, params) {
    await Promise.all([ this.wait('Page.loadEventFired'), this.send(method, params) ]);
    await this.settle();
  }

  /** Goes back or forward within the page. */
  travel(step) {
    return this.run(step => new Promise(done => {
                      addEventListener('popstate', () => done(), {once : true});
                      history.go(step);
                    }),
                    step);
  }

  /** Calls a function in the page. */
  async run(action, ...values) {
    const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
      expression : `(${action})(...${JSON.stringify(values)})`,
      returnByValue : true,
      awaitPromise : true
    });
    if (exceptionDetails)
      throw new Error(result.description);
    return result.value;
  }

  settle() {
    return this.run(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))));
  }

  move({x, y}) { return this.send('Input.dispatchMouseEvent', {type : 'mouseMoved', x, y}); }

  button(type, {x, y}, clickCount = 1) {
    return this.send('Input.dispatchMouseEvent', {type, x, y, button : 'left', clickCount});
  }

  async click(point, count = 1) {
    for (let nth = 1; nth <= count; nth++)
      for (const type of ['mousePressed', 'mouseReleased'])
        await this.button(type, point, nth);
  }

  async drag(from, to) {
    await this.button('mousePressed', from);
    await this.button('mouseMoved', to);
    await this.button('mouseReleased', to);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.send('Input.dispatchKeyEvent', {
        type : 'keyDown',
        key,
        text : key.length === 1 ? key : '',
        windowsVirtualKeyCode : key === 'Tab' ? 9 : 0
      });
      await this.send('Input.dispatchKeyEvent', {type : 'keyUp', key});
    }
  }

  async close() {
    this.child.stdio[3].end();
    await this.exited;
  }
}

module.exports = {Browser};
