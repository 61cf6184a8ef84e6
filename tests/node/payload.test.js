'use strict';

const assert = require('node:assert/strict');
const { BroadcastChannel } = require('shmbus');
const { busctl, inbox, peer, scenario, startBusctl } = require('./support');

async function openEcho() {
  await peer(({ BroadcastChannel }, link) => {
    const channel = new BroadcastChannel('echo');
    channel.onmessage = ({ data }) => channel.postMessage(data);
    link.tell('ready');
  }).hear();
  const channel = new BroadcastChannel('echo').unref();
  const next = inbox(channel);
  return (value) => (channel.postMessage(value), next());
}

scenario('values cross processes as structuredClone() copies them', async () => {
  const echo = await openEcho();
  const cycle = { list: [1, [2]] };
  cycle.self = cycle;
  const buffer = new Uint8Array([1, 2, 3, 4, 5, 6, 7, 8]).buffer;
  const views = { buffer, words: new Uint16Array(buffer, 2, 2), view: new DataView(buffer, 1, 3) };
  // The lengths lie around the size up to which a string is encoded on the stack.
  const texts = Array.from({ length: 12 }, (_, i) => `${'x'.repeat(2038 + i)}😀`);
  const values = [
    ...[undefined, null, true, -0, NaN, 2n ** 80n, new Date(5), /a/gi, cycle, views, buffer],
    ...['', '\0', '\ufeffmark', '\udc00', 'é'.repeat(2 ** 23), ...texts],
    ...[
      new Map([[{}, new Set([1])]]),
      new Uint8Array(0),
      new Uint8Array([97]),
      new Float64Array(2),
    ],
    [{}, new (class {})(), Object(1n), new Set([{}]), new ArrayBuffer(1), new Date(1), cycle],
    new RangeError('far', { cause: 1 }),
  ];
  for (const value of values) assert.deepEqual(await echo(value), structuredClone(value));
  const copy = await echo(views);
  assert.ok(copy.words.buffer === copy.buffer && copy.view.buffer === copy.buffer);
});

scenario("a Buffer does not take its pool's other bytes along", async () => {
  const echo = await openEcho();
  for (const bytes of [await echo(Buffer.from('ab')), (await echo([Buffer.from('ab')]))[0]])
    assert.deepEqual(new Uint8Array(bytes.buffer), new Uint8Array([97, 98]));
});

scenario('what cannot cross is a DataCloneError', async () => {
  const echo = await openEcho();
  const { port1 } = new MessageChannel();
  const unfit = [
    Symbol(),
    () => {},
    new WeakMap(),
    new SharedArrayBuffer(1),
    new Blob(['a']),
    port1,
    new URL('file:///'),
  ];
  for (const value of unfit.flatMap((value) => [value, { value }, new Map([[1, [value]]])]))
    assert.throws(() => echo(value), { name: 'DataCloneError', constructor: DOMException });
  assert.equal(await echo('next'), 'next');
});

scenario('a message is copied when it is posted, and for each recipient', async () => {
  const [sender, ...listeners] = [0, 1, 2].map(() => new BroadcastChannel('news'));
  const seen = [];
  for (const listener of listeners) listener.onmessage = ({ data }) => seen.push(data[0]++);
  const last = inbox(listeners[1]);
  for (const message of [new Uint8Array([1]), [5]]) {
    sender.postMessage(message);
    message[0] = 9;
    await last();
  }
  assert.deepEqual(seen, [1, 1, 5, 5]);
  for (const channel of [sender, ...listeners]) channel.close();
});

scenario('text and bytes pass to and from busctl as they are', async () => {
  const channel = new BroadcastChannel('news');
  const next = inbox(channel);
  busctl(['post', 'news', 'café']);
  busctl(['post', 'news'], Buffer.from([0xff, 0]));
  assert.deepEqual([await next(), await next()], ['café', new Uint8Array([0xff, 0])]);
  const listener = startBusctl('listen', 'news');
  await listener.errorLine();
  channel.postMessage('naïve');
  channel.postMessage(Buffer.from('bytes'));
  assert.deepEqual([await listener.line(), await listener.line()], ['naïve', 'bytes']);
  channel.close();
});

scenario('a recording replays as the values that were posted', async () => {
  const channel = new BroadcastChannel('news');
  const next = inbox(channel);
  const recorder = startBusctl('listen', '--json', 'news');
  await recorder.errorLine();
  for (const value of ['text', new Uint8Array([97]), { list: [1n] }, undefined]) {
    channel.postMessage(value);
    const line = await recorder.line();
    busctl(['post', '--json', 'news'], line);
    assert.deepEqual(await next(), value);
    assert.equal(JSON.parse(await recorder.line()).format, JSON.parse(line).format);
  }
  channel.close();
});

scenario('a clone that the first release recorded still reads', async () => {
  const channel = new BroadcastChannel('news');
  const next = inbox(channel);
  const line = {
    type: 'message',
    format: 'clone',
    data_base64: '/w9vIgJpZEkOIgV3b3Jkc1wFQgQBAAIAAAJ7Ag==',
  };
  busctl(['post', '--json', 'news'], JSON.stringify(line));
  assert.deepEqual(await next(), { id: 7, words: new Uint16Array([1, 2]) });
  channel.close();
});
