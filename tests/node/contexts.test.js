// Workers, clusters, modules and globals: where the package runs, and how it ends.
'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { readdirSync, statSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { Worker } = require('node:worker_threads');
const shmbus = require('shmbus');
const { busctl, inbox, peer, scenario, startWithLines, take } = require('./support');

const { BroadcastChannel, call, configure, grantOf, localStorage, locks } = shmbus;

function startWorker(body) {
  const modules = `require('shmbus'), require('node:worker_threads').parentPort`;
  return new Worker(`(${body})(${modules})`, { eval: true });
}

function writeProgram(name, text) {
  const path = join(process.env.INSTALL_FOLDER, `${process.pid}-${name}`);
  writeFileSync(path, text);
  return path;
}

/** All but files on disk: as it starts, Node reads the system's certificates on another thread. */
function countDescriptors() {
  const { dev } = statSync(process.env.SHMBUS_DIR);
  return readdirSync('/proc/self/fd')
    .map((fd) => statSync(`/proc/self/fd/${fd}`, { throwIfNoEntry: false }))
    .filter((file) => file && (!file.isFile() || file.dev === dev)).length;
}

scenario('a worker is a client of its own, and its end frees all that it had', async () => {
  const channel = new BroadcastChannel('news');
  const next = inbox(channel);
  const descriptors = [];
  for (let round = 0; round < 5; round++) {
    const worker = startWorker(({ BroadcastChannel, addEventListener, locks, serve }, port) => {
      addEventListener('storage', () => {});
      serve('stuck', () => new Promise(() => port.postMessage('called')));
      locks.request('a', () => new Promise(() => new BroadcastChannel('news').postMessage('held')));
      locks.request('a', () => process.abort());
    });
    const called = once(worker, 'message');
    assert.equal(await next(), 'held');
    const [heir, stuck] = [take('a'), assert.rejects(call('stuck'), { code: 'ECONNRESET' })];
    const { held, pending } = await locks.query();
    assert.notEqual(held[0].clientId, pending.at(-1).clientId);
    await called;
    await Promise.all([worker.terminate(), stuck]);
    assert.equal(grantOf(await heir.granted).previous, 'released');
    await heir.release();
    descriptors.push(countDescriptors());
  }
  assert.equal(descriptors.at(-1), descriptors[0]);
  busctl(['check']);
  channel.close();
});

scenario('a worker can be terminated in the middle of anything', async () => {
  for (let round = 0; round < 20; round++) {
    const worker = startWorker(
      async ({ BroadcastChannel, call, localStorage, locks, serve }, port) => {
        const [sender, listener] = [new BroadcastChannel('news'), new BroadcastChannel('news')];
        listener.onmessage = ({ data }) =>
          sender.postMessage({ count: (localStorage.a = data.count + 1) });
        sender.postMessage({ count: 0 });
        serve('echo', (body) => body);
        for (let i = 0; ; i++) {
          await Promise.all([locks.request('a', () => call('echo', i)), locks.query()]);
          if (i === 20) port.postMessage('busy');
        }
      },
    );
    await once(worker, 'message');
    await worker.terminate();
    assert.deepEqual(await locks.query(), { held: [], pending: [] });
  }
  busctl(['check']);
});

scenario('the workers of a cluster elect one leader at a time', async () => {
  const program = writeProgram(
    'cluster.js',
    `const cluster = require('node:cluster');
     const { elect, localStorage } = require('shmbus');
     localStorage.started = 'yes';
     if (cluster.isPrimary) for (let i = 0; i < 3; i++) cluster.fork();
     else elect('jobs', (term) => new Promise(() => console.log(process.pid + ' ' + term.previous)));`,
  );
  const primary = startWithLines(process.execPath, program);
  for (const expected of ['none', 'died', 'died']) {
    const [pid, previous] = (await primary.line()).split(' ');
    assert.deepEqual([previous, shmbus.getLeader('jobs').pid], [expected, Number(pid)]);
    process.kill(Number(pid), 'SIGKILL');
  }
  assert.equal(await primary.ended, 0);
});

scenario('waits leave the thread pool free', async () => {
  const holds = Array.from({ length: 100 }, () => take('a'));
  await holds[0].granted;
  assert.ok((await require('node:fs/promises').stat(__filename)).isFile());
  await Promise.all(holds.map((hold) => hold.release()));
});

scenario('an open channel keeps its process alive, until unref()', async () => {
  using channel = new BroadcastChannel('news');
  const listener = peer(({ BroadcastChannel }, link) => {
    const channel = new BroadcastChannel('news').unref().ref();
    process.exitCode = 1;
    channel.onmessage = () => (channel.unref(), (process.exitCode = 0));
    link.tell('ready');
  });
  await listener.hear();
  channel.postMessage('bye');
  assert.equal(await listener.ended, 0);
});

scenario('loading the package opens nothing, and configure() chooses the bus', () => {
  const bus = join(process.env.SHMBUS_DIR, 'chosen');
  assert.deepEqual(readdirSync(process.env.SHMBUS_DIR), []);
  for (const options of [{ buss: 'a' }, { bus: '' }, { bus: 'a\0b' }, { label: 5 }])
    assert.throws(() => configure(options), TypeError);
  assert.throws(() => configure({ mode: 660.5 }), RangeError);
  configure({ bus: join(bus, 'missing', 'folder') });
  assert.throws(() => localStorage.length, { code: 'ENOENT' });
  configure({ bus, mode: 0o640, label: 'shop' });
  localStorage.a = 'b';
  assert.equal(statSync(bus).mode & 0o777, 0o640);
  assert.throws(() => configure({}), /before/);
});

scenario('browser code runs as a module with the globals', async () => {
  const program = writeProgram(
    'page.mjs',
    `import 'shmbus/global';
     import * as shmbus from 'shmbus';
     const names = ['BroadcastChannel', 'Lock', 'LockManager', 'Storage', 'StorageEvent', 'localStorage'];
     console.log(names.filter((name) => !shmbus[name] || shmbus[name] !== globalThis[name]).join());
     console.log(navigator.locks === shmbus.locks, Object.hasOwn(navigator, 'locks'));
     const channel = new BroadcastChannel('news');
     const heard = new Promise((resolve) => (onstorage = resolve));
     addEventListener('storage', (event) => console.log(event.key), { once: true });
     await navigator.locks.request('a', (lock) => channel.postMessage(lock instanceof Lock));
     console.log((await heard).newValue);
     onstorage = null;
     channel.close();`,
  );
  const channel = new BroadcastChannel('news');
  const next = inbox(channel);
  const page = startWithLines(process.execPath, program);
  assert.deepEqual([await page.line(), await page.line(), await next()], ['', 'true false', true]);
  localStorage.theme = 'dark';
  assert.deepEqual([await page.line(), await page.line(), await page.ended], ['theme', 'dark', 0]);
  channel.close();
});

scenario('a global object that is already an event target keeps its other events', () => {
  const [earlier, log] = [new EventTarget(), []];
  globalThis.addEventListener = earlier.addEventListener.bind(earlier);
  require('shmbus/global');
  globalThis.addEventListener('load', ({ type }) => log.push(type));
  globalThis.addEventListener('storage', ({ type }) => log.push(type), { once: true });
  earlier.dispatchEvent(new Event('load'));
  globalThis.dispatchEvent(new shmbus.StorageEvent('storage'));
  assert.deepEqual(log, ['load', 'storage']);
});

scenario("a listener's exception is uncaught, and later messages still come", async () => {
  const channel = new BroadcastChannel('news');
  const [errors, next] = [[], inbox(channel)];
  process.on('uncaughtException', (error) => errors.push(error.message));
  channel.onmessage = ({ data }) => assert.notEqual(data, 'bad', 'thrown');
  busctl(['post', '--lines', 'news'], 'bad\ngood\n');
  const heard = [await next(), await next()];
  process.removeAllListeners('uncaughtException');
  assert.deepEqual([heard, errors], [['bad', 'good'], ['thrown']]);
  channel.close();
});
