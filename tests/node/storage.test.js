'use strict';

const assert = require('node:assert/strict');
const shmbus = require('shmbus');
const { busctl, peer, scenario, startBusctl } = require('./support');

const { Storage, StorageEvent, localStorage } = shmbus;
const listKeys = () => Array.from({ length: localStorage.length }, (_, i) => localStorage.key(i));
const QUOTA = { name: 'QuotaExceededError', code: 22, constructor: QuotaExceededError };

/** The events up to the one for the key `end`. */
function eventsUntilEnd() {
  const [events, done, controller] = [[], Promise.withResolvers(), new AbortController()];
  const listener = (event) => {
    if (event.key !== 'end') return events.push(event);
    controller.abort();
    done.resolve(events);
  };
  shmbus.addEventListener('storage', listener, { signal: controller.signal });
  return done.promise;
}

scenario('it maps any string to any string', () => {
  const texts = ['', 'a', 'A', '\0', 'a\0b', '\ud800', '\ufffd', '\ufeff', '😀\udc00', '__proto__'];
  texts.forEach((text, i) => localStorage.setItem(text, texts.at(i - 1)));
  texts.forEach((text, i) => assert.equal(localStorage.getItem(text), texts.at(i - 1)));
  assert.deepEqual(listKeys().sort(), texts.toSorted());
  localStorage.removeItem('');
  assert.deepEqual([localStorage.getItem(''), localStorage.length], [null, texts.length - 1]);
  localStorage.clear();
  localStorage.setItem(null, undefined);
  assert.deepEqual({ ...localStorage }, { null: 'undefined' });
  assert.deepEqual(
    [-1, 1, 2 ** 32].map((i) => localStorage.key(i)),
    [null, null, 'null'],
  );
  for (const method of ['key', 'getItem', 'setItem', 'removeItem'])
    assert.throws(() => localStorage[method](), TypeError);
  assert.throws(() => localStorage.setItem('a'), TypeError);
  assert.throws(() => localStorage.clear.call({}), TypeError);
  assert.throws(() => new Storage(), TypeError);
});

scenario('properties are items, and the prototype wins a read', () => {
  const symbol = Symbol();
  localStorage.a = 1;
  localStorage.getItem = 'hidden';
  localStorage[symbol] = 2;
  Object.defineProperty(localStorage, 'b', { value: { toString: () => 'text' } });
  assert.throws(() => Object.defineProperty(localStorage, 'c', { get: () => 1 }), TypeError);
  assert.throws(() => Object.freeze(localStorage), TypeError);
  assert.deepEqual(Reflect.ownKeys(localStorage), ['a', 'b', symbol]);
  assert.equal(JSON.stringify(localStorage), '{"a":"1","b":"text"}');
  assert.deepEqual([localStorage.getItem('getItem'), localStorage[symbol]], ['hidden', 2]);
  assert.deepEqual(
    ['a' in localStorage, 'c' in localStorage, localStorage.c],
    [true, false, undefined],
  );
  assert.ok(delete localStorage.a && delete localStorage.c && delete localStorage[symbol]);
  assert.deepEqual(listKeys().sort(), ['b', 'getItem']);
  assert.ok(localStorage instanceof Storage);
});

scenario('what does not fit changes nothing', () => {
  const large = 'x'.repeat(2 ** 20);
  const longKey = 'k'.repeat(513);
  assert.throws(() => localStorage.setItem('a', `${large}x`), QUOTA);
  assert.throws(() => localStorage.setItem(longKey, ''), QUOTA);
  assert.deepEqual(
    [localStorage.getItem(longKey), localStorage.removeItem(longKey)],
    [null, undefined],
  );
  let count = 0;
  assert.throws(() => {
    for (; ; count++) localStorage.setItem(count, large);
  }, QUOTA);
  localStorage.setItem(0, large);
  assert.deepEqual([count, localStorage.length, localStorage.getItem(count)], [255, 255, null]);
});

scenario("key() follows this process's writes and others', in any mix", () => {
  const model = new Set();
  let seed = 1;
  const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  for (let step = 0; step < 400; step++) {
    const [key, value, isSet] = [`k${random(4)}`, `${random(2)}`, random(2) === 0];
    if (random(3) === 0) busctl(['store', ...(isSet ? ['set', key, value] : ['del', key])]);
    else if (isSet) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
    model[isSet ? 'add' : 'delete'](key);
    if (random(2) === 0) assert.deepEqual(listKeys().sort(), [...model].sort(), `step ${step}`);
  }
  for (const key of 'zyx') localStorage.setItem(key, listKeys().length);
  const order = listKeys();
  busctl(['store', 'set', 'y', 'overwritten']);
  assert.deepEqual(listKeys(), order);
});

scenario('each real change by another is one event, in order', async () => {
  const heard = eventsUntilEnd();
  localStorage.mine = 'no event';
  peer(({ localStorage }) => {
    localStorage.a = '';
    localStorage.a = '';
    localStorage.a = '\ud800';
    delete localStorage.a;
    localStorage.removeItem('absent');
    localStorage.clear();
    localStorage.clear();
    localStorage.end = 1;
  });
  const events = await heard;
  assert.deepEqual(
    events.map(({ key, oldValue, newValue }) => [key, oldValue, newValue]),
    [
      ['a', null, ''],
      ['a', '', '\ud800'],
      ['a', '\ud800', null],
      [null, null, null],
    ],
  );
  assert.ok(events[0] instanceof StorageEvent && events[0].storageArea === localStorage);
  assert.match(events[0].url, /^shmbus:\d+$/);
});

scenario('a chain of listeners with `once` misses nothing, and then lets go', async () => {
  const next = () =>
    new Promise((resolve) => shmbus.addEventListener('storage', resolve, { once: true }));
  for (let pending = next(), i = 0; i < 3; i++) {
    busctl(['store', 'set', 'a', `${i}`]);
    assert.equal((await pending).newValue, `${i}`);
    if (i < 2) pending = next();
  }
});

scenario('two listeners that both write bursts hear all of each other', async () => {
  const burst = async ({ addEventListener, localStorage }, link, me) => {
    let heard = 0;
    addEventListener('storage', ({ newValue }) => {
      if (newValue !== `${heard++}`) throw new Error(`${newValue} is out of order`);
      if (heard === 100_000) link.tell(heard);
    });
    link.tell('ready');
    await link.hear();
    for (let i = 0; i < 100_000; i++) localStorage.setItem(me, i);
  };
  const peers = [peer(burst, 'a'), peer(burst, 'b')];
  for (const each of peers) await each.hear();
  for (const each of peers) each.tell('go');
  for (const each of peers) assert.equal(await each.hear(), 100_000);
});

scenario('a stopped listener costs a writer one wait', async () => {
  const listener = startBusctl('store', 'watch');
  await listener.errorLine();
  listener.kill('SIGSTOP');
  let count = 0;
  const write = () => localStorage.setItem('a', `${count}`.padEnd(2 ** 20));
  assert.throws(
    () => {
      for (; ; count++) write();
    },
    { code: 'ETIMEDOUT' },
  );
  assert.throws(write, { code: 'EAGAIN', message: new RegExp(`${listener.pid}`) });
  assert.equal(Number(localStorage.a), count - 1);
  listener.kill('SIGKILL');
  await listener.ended;
  write();
  assert.equal(Number(localStorage.a), count);
});

scenario('a StorageEvent converts its fields as the web does', () => {
  const fields = (e) => [e.type, e.bubbles, e.key, e.oldValue, e.newValue, e.url, e.storageArea];
  assert.throws(() => new StorageEvent(), TypeError);
  assert.throws(() => new StorageEvent('a', { storageArea: {} }), TypeError);
  assert.deepEqual(fields(new StorageEvent('a', null)), ['a', false, null, null, null, '', null]);
  const event = new StorageEvent(null, { bubbles: 1, key: 1, oldValue: null, url: null });
  assert.deepEqual(fields(event), ['null', true, '1', null, null, 'null', null]);
  assert.throws(() => event.initStorageEvent(), TypeError);
  event.initStorageEvent('b', false, false, 'k', 'o', 'n', 'u', localStorage);
  assert.deepEqual(fields(event), ['b', false, 'k', 'o', 'n', 'u', localStorage]);
  assert.deepEqual([StorageEvent.length, event.initStorageEvent.length], [1, 1]);
});
