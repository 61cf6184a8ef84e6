// This context's one client of the bus. It opens at its first use, and routes events.
'use strict';

const native = require('./native');
const { checkInteger } = require('./checks');

/** @type {import('../index').Options} */
let options = {};
let isOpen = false;

/** @type {Map<number, native.Receiver>} */
const receivers = new Map();
let lastContext = 0;

/** What keeps the event loop running. @type {Set<unknown>} */
const keepers = new Set();

/** @type {typeof import('../index').configure} */
function configure({ bus, mode, group, maxSize, label, ...unknown }) {
  if (isOpen) throw new Error('configure() must come before the first use of the bus');
  for (const name of Object.keys(unknown)) throw new TypeError(`there is no option "${name}"`);
  for (const [name, text] of Object.entries({ bus, label }))
    if (text !== undefined && (typeof text !== 'string' || text === '' || text.includes('\0')))
      throw new TypeError(`${name} must be a string that is not empty and has no NUL`);
  checkInteger('mode', mode, 0, 0o777);
  checkInteger('group', group, 0, 2 ** 32 - 2);
  checkInteger('maxSize', maxSize, 1, Number.MAX_SAFE_INTEGER);
  options = { bus, mode, group, maxSize, label };
}

function open() {
  if (isOpen) return;
  const { mode, group, maxSize, label } = options;
  // The library would read the process's environment, and a worker has one of its own.
  const bus = options.bus ?? (process.env.SHMBUS || 'default');
  native.open(bus, mode, group, maxSize, label, takeEvents);
  isOpen = true;
}

/** @type {Parameters<typeof native.takeEvents>[0]} */
function route(context, type, a, b, c, d, e, f) {
  return receivers.get(context)?.(type, a, b, c, d, e, f);
}

function takeEvents() {
  native.takeEvents(route);
}

/**
 * Start something that has events. A receiver runs in the middle of takeEvents(), so it calls none
 * of the program's code: it queues a task for that.
 * @template T
 * @param {native.Receiver} receiver
 * @param {(context: number) => T} start
 * @returns {{ context: number, handle: T }}
 */
function subscribe(receiver, start) {
  open();
  const context = ++lastContext;
  const handle = start(context);
  receivers.set(context, receiver);
  return { context, handle };
}

/** @param {number} context */
function unsubscribe(context) {
  receivers.delete(context);
}

/**
 * @param {unknown} keeper
 * @param {boolean} keep
 */
function keepAlive(keeper, keep) {
  const wasKept = keepers.size > 0;
  if (keep) keepers.add(keeper);
  else keepers.delete(keeper);
  if (wasKept !== keepers.size > 0) native.keepAlive(!wasKept);
}

module.exports = { configure, open, takeEvents, subscribe, unsubscribe, keepAlive };
