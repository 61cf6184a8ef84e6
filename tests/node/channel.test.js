'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { setImmediate: nextTask } = require('node:timers/promises');
const { BroadcastChannel } = require('shmbus');
const { busctl, inbox, peer, scenario, startBusctl } = require('./support');

const open = (count, name = 'news') =>
  Array.from({ length: count }, () => new BroadcastChannel(name));
const close = (...channels) => channels.forEach((channel) => channel.close());

scenario('a name is required, and is any string', async () => {
  assert.throws(() => new BroadcastChannel(), TypeError);
  assert.throws(() => new BroadcastChannel(Symbol()), TypeError);
  assert.throws(() => new BroadcastChannel('é'.repeat(257)), { code: 'ENAMETOOLONG' });
  const names = [null, undefined, 123, '', '-', 'a', 'a\0', 'a\0b', '\ud800', '\ufffd', '😀'];
  const channels = names.map((name) => new BroadcastChannel(name));
  const inboxes = channels.map((channel) => inbox(channel));
  assert.deepEqual(
    channels.map((channel) => channel.name),
    names.map(String),
  );
  peer(({ BroadcastChannel }, _link, names) => {
    names.forEach((name, i) => new BroadcastChannel(name).unref().postMessage(i));
  }, names.map(String));
  assert.deepEqual(await Promise.all(inboxes.map((next) => next())), [...names.keys()]);
  close(...channels);
});

scenario('the event is a MessageEvent from nobody', async () => {
  const [sender, listener] = open(2);
  globalThis.location = { origin: 'https://example.test' };
  sender.postMessage('hello');
  const event = await new Promise((resolve) => {
    listener.onmessage = function (event) {
      resolve(Object.assign(event, { seen: [this, event.target] }));
    };
  });
  assert.ok(event instanceof MessageEvent);
  assert.ok(event.seen.every((target) => target === listener));
  assert.deepEqual(
    [event.data, event.source, event.origin],
    ['hello', null, 'https://example.test'],
  );
  close(sender, listener);
});

scenario('siblings hear by message, then by age, and a handler posts last', async () => {
  const channels = open(3);
  const [log, done] = [[], Promise.withResolvers()];
  channels.forEach((channel, i) => {
    channel.onmessage = ({ data }) => {
      if (log.push(`${i}:${data}`) === 1) channel.postMessage('D');
      if (log.length === 8) done.resolve();
    };
  });
  channels[0].postMessage('A');
  channels[2].postMessage('B');
  channels[1].postMessage('C');
  assert.deepEqual(log, []);
  await done.promise;
  assert.deepEqual(log, ['1:A', '2:A', '0:B', '1:B', '0:C', '2:C', '0:D', '2:D']);
  close(...channels);
});

scenario('each delivery is a task of its own', async () => {
  const [sender, listener] = open(2);
  sender.postMessage(1);
  sender.postMessage(2);
  for (const expected of [1, 2]) assert.equal((await once(listener, 'message'))[0].data, expected);
  close(sender, listener);
});

scenario('a new channel gets nothing from before it, even if that is unread', async () => {
  const [older, sibling] = open(2);
  const fromOlder = inbox(older);
  busctl(['post', 'news', 'remote']);
  sibling.postMessage('local');
  const [newer] = open(1);
  const fromNewer = inbox(newer);
  busctl(['post', 'news', 'later']);
  assert.deepEqual([await fromOlder(), await fromOlder()], ['remote', 'local']);
  assert.deepEqual([await fromOlder(), await fromNewer()], ['later', 'later']);
  close(older, sibling, newer);
});

scenario('closing drops what is queued for it, and not what it sent', async () => {
  const [sender, quitter, witness] = open(3);
  const [heard, next] = [[], inbox(witness)];
  quitter.onmessage = ({ data }) => heard.push(data) && quitter.close();
  sender.postMessage(1);
  sender.postMessage(2);
  close(sender, sender);
  assert.deepEqual([await next(), await next(), heard], [1, 2, [1]]);
  assert.throws(() => sender.postMessage(), TypeError);
  assert.throws(() => sender.postMessage(Symbol()), { name: 'InvalidStateError' });
  const closer = {
    get field() {
      return witness.close();
    },
  };
  assert.throws(() => witness.postMessage(closer), { name: 'InvalidStateError' });
});

scenario('replacing onmessage keeps its place, and null removes it', async () => {
  const [sender, listener] = open(2);
  const log = [];
  listener.onmessage = () => log.push('first');
  listener.addEventListener('message', () => log.push('listener'));
  listener.onmessage = () => log.push('second');
  sender.postMessage('');
  await nextTask();
  listener.onmessage = 'no object';
  sender.postMessage('');
  await nextTask();
  assert.deepEqual([log, listener.onmessage], [['second', 'listener', 'listener'], null]);
  close(sender, listener);
});

scenario('all channels of all processes see one order', async () => {
  const COUNT = 5000;
  const talk = async ({ BroadcastChannel }, link, me, count) => {
    const [sender, listener] = [new BroadcastChannel('news'), new BroadcastChannel('news')];
    const heard = [];
    listener.onmessage = ({ data }) => heard.push(data) === 2 * count && link.tell(heard);
    link.tell('ready');
    await link.hear();
    for (let i = 0; i < count; i++) {
      sender.postMessage(`${me} ${i}`);
      if (i % 50 === 0) await new Promise(setImmediate);
    }
  };
  const peers = ['a', 'b'].map((me) => peer(talk, me, COUNT));
  for (const each of peers) await each.hear();
  for (const each of peers) each.tell('go');
  const [first, second] = await Promise.all(peers.map((each) => each.hear()));
  const sent = Array.from({ length: COUNT }, (_, i) => `a ${i}`);
  assert.deepEqual(
    first.filter((text) => text[0] === 'a'),
    sent,
  );
  assert.deepEqual(first, second);
});

async function stoppedListener() {
  const listener = startBusctl('listen', '--json', 'news');
  await listener.errorLine();
  listener.kill('SIGSTOP');
  return listener;
}

scenario('on a full channel posts queue up to the cap, and all arrive', async () => {
  const listener = peer(({ BroadcastChannel }, link) => {
    new BroadcastChannel('news').onmessage = ({ data }) => link.tell(data.slice(0, 8).trim());
    link.tell('ready');
  });
  await listener.hear();
  listener.kill('SIGSTOP');
  const [sender] = open(1);
  let posted = 0;
  assert.throws(() => sender.postMessage('x'.repeat(2 ** 24 + 1)), { code: 'EMSGSIZE' });
  assert.throws(
    () => {
      for (; ; posted++) sender.postMessage(`${posted}`.padEnd(2 ** 20));
    },
    { code: 'ENOBUFS', message: new RegExp(`256 MiB.*${listener.pid}`) },
  );
  assert.ok(posted >= 255);
  sender.close();
  await nextTask();
  listener.kill('SIGCONT');
  for (let i = 0; i < posted; i++) assert.equal(await listener.hear(), `${i}`);
  await sender.flushed();
});

scenario('the death of the listener that is in the way empties the queue', async () => {
  const listener = await stoppedListener();
  const [sender] = open(1);
  for (let i = 0; i < 100; i++) sender.postMessage(new Uint8Array(2 ** 20));
  assert.equal(await Promise.race([sender.flushed(), nextTask('queued')]), 'queued');
  listener.kill('SIGKILL');
  await sender.flushed();
  sender.close();
});

scenario('process.exit() sends the queue, and a stopped listener gets a gap', async () => {
  const stopped = peer(({ BroadcastChannel }, link) => {
    const channel = new BroadcastChannel('news');
    let accounted = 0;
    channel.onmessageerror = ({ data }) => link.tell(data.code) && (accounted += data.lost);
    channel.onmessage = ({ data }) => ++accounted && data === 'last' && link.tell(accounted);
    link.tell('ready');
  });
  await stopped.hear();
  stopped.kill('SIGSTOP');
  const sender = peer(({ BroadcastChannel }) => {
    const channel = new BroadcastChannel('news');
    for (let i = 0; i < 100; i++) channel.postMessage(new Uint8Array(2 ** 20));
    process.on('exit', () => channel.postMessage('last'));
    process.exit(0);
  });
  assert.equal(await sender.ended, 0);
  stopped.kill('SIGCONT');
  assert.deepEqual([await stopped.hear(), await stopped.hear()], ['EOVERFLOW', 101]);
});

scenario('a loss that nobody listens for is a warning', async () => {
  const [listener] = open(1);
  listener.onmessage = () => assert.fail('it cannot be decoded');
  process.removeAllListeners('warning');
  const garbage = { type: 'message', format: 'clone', data: 'garbage' };
  busctl(['post', '--json', 'news'], JSON.stringify(garbage));
  const [warning] = await once(process, 'warning');
  assert.deepEqual([warning.code, warning.lost], ['EBADMSG', 1]);
  listener.close();
});
