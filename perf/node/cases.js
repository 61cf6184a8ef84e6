// A contender is a list of roles. Each role returns when it is ready, and the last returns its rate.
'use strict';

const assert = require('node:assert/strict');
const { mkdtempSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const shmbus = require('shmbus');

const { call, localStorage, locks, serve } = shmbus;
const WARM_UP_MS = 200;
const TIMED_MS = 700;

/** Operations a second, when each `step` does `count` of them. */
async function rateOf(step, count = 1) {
  let rate;
  for (const duration of [WARM_UP_MS, TIMED_MS]) {
    const start = performance.now();
    let done = 0;
    for (; performance.now() - start < duration; done += count) await step();
    rate = (1000 * done) / (performance.now() - start);
  }
  return rate;
}

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function repeated(count, operation) {
  return rateOf(() => {
    for (let i = 0; i < count; i++) operation(i);
  }, count);
}

const channelKinds = {
  shmbus(name, listener) {
    const channel = new shmbus.BroadcastChannel(name);
    channel.onmessage = ({ data }) => listener(data);
    return channel;
  },
  'broadcast-channel'(name, listener) {
    const channel = new (require('broadcast-channel').BroadcastChannel)(name, { type: 'node' });
    channel.onmessage = listener;
    return channel;
  },
};

/** The sender posts a burst, and waits until the listener has checked it all and said so. */
function messageCase(message, burst, target) {
  const roles = (open) => [
    async () => {
      let count = 0;
      const channel = open('news', (data) => {
        assert.ok(data.length === message.length && data.sku === message.sku);
        if (++count % burst === 0) channel.postMessage('done');
      });
      await channel.postMessage('ready');
    },
    () => {
      let onDone;
      const channel = open('news', (data) => data === 'done' && onDone());
      const step = () =>
        new Promise((resolve) => {
          onDone = resolve;
          for (let i = 0; i < burst; i++) channel.postMessage(message);
        });
      return rateOf(step, burst);
    },
  ];
  // The peer sends JSON, and so has no bytes.
  const kinds = Object.entries(channelKinds).slice(0, ArrayBuffer.isView(message) ? 1 : 2);
  return {
    target,
    contenders: Object.fromEntries(kinds.map(([name, open]) => [name, roles(open)])),
  };
}

const alone = (...roles) => ({ contenders: { shmbus: roles } });
const echo = () => void serve('echo', (body) => body);
const lockOnce = (name = 'a', mode) => locks.request(name, { mode }, () => {});

/** The same work at two sizes: the ratio stays near 1 if the cost grows only with the job. */
function growthCase(count, rateAt) {
  return {
    contenders: { shmbus: [() => rateAt(count)], 'a tenth as many': [() => rateAt(count / 10)] },
  };
}

const allAtOnce = (start) => (count) => rateOf(() => Promise.all(times(count, start)), count);

const cases = {
  'messages, 64 B of text': messageCase('x'.repeat(64), 1000, 20),
  'messages, a small object': messageCase({ sku: 42, price: 9.5, tags: ['a', 'b'] }, 1000, 20),
  'messages, 64 KiB of text': messageCase('x'.repeat(2 ** 16), 100),
  'messages, 4 MiB of bytes': messageCase(new Uint8Array(2 ** 22).fill(1), 20),
  'messages, one round trip at a time': messageCase('x'.repeat(64), 1, 20),
  'lock and release': {
    target: 20,
    contenders: {
      shmbus: [() => rateOf(() => locks.request('a', () => {}))],
      'proper-lockfile': [
        () => {
          const path = mkdtempSync(join(tmpdir(), 'lock-'));
          const { lock } = require('proper-lockfile');
          return rateOf(async () => (await lock(path, { realpath: false }))());
        },
      ],
    },
  },
  'calls, one at a time': alone(echo, () => rateOf(() => call('echo', 'text'))),
  'calls, 10,000 at once': {
    contenders: {
      shmbus: [echo, () => allAtOnce(() => call('echo', 'text'))(10_000)],
      'a tenth as many': [echo, () => allAtOnce(() => call('echo', 'text'))(1000)],
    },
  },
  'localStorage.getItem': alone(() => {
    localStorage.setItem('theme', 'dark');
    return repeated(1000, () => localStorage.getItem('theme'));
  }),
  'localStorage.setItem': alone(() => repeated(1000, (i) => localStorage.setItem('count', i))),
  'growth: 10,000 waiters on one name': growthCase(
    10_000,
    allAtOnce(() => lockOnce()),
  ),
  'growth: 10,000 sharing one name': growthCase(
    10_000,
    allAtOnce(() => lockOnce('a', 'shared')),
  ),
  'growth: 10,000 lock names': growthCase(
    10_000,
    allAtOnce((i) => lockOnce(`name ${i}`)),
  ),
  'growth: 10,000 channels opened and closed': growthCase(10_000, (count) =>
    rateOf(
      () => times(count, (i) => new shmbus.BroadcastChannel(i)).forEach((each) => each.close()),
      count,
    ),
  ),
  'growth: 100,000 keys set, then removed by key()': growthCase(100_000, (count) =>
    rateOf(() => {
      times(count, (i) => localStorage.setItem(`key ${i}`, 'value'));
      while (localStorage.length > 0) localStorage.removeItem(localStorage.key(0));
    }, count),
  ),
};

module.exports = { cases };
