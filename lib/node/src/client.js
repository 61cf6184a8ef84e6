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
let isFirstOfTurn = false;
/** @type {(() => void) | undefined} */
let soleTask;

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
  native.open(bus, mode, group, maxSize, label, onReadable);
  isOpen = true;
}

/** @type {Parameters<typeof native.takeEvents>[0]} */
function route(context, type, a, b, c, d, e, f) {
  receivers.get(context)?.(type, a, b, c, d, e, f);
  isFirstOfTurn = false;
  return soleTask !== undefined;
}

function takeEvents() {
  native.takeEvents(route);
}

function onReadable() {
  isFirstOfTurn = true;
  try {
    takeEvents();
  } finally {
    isFirstOfTurn = false;
  }
  const task = soleTask;
  soleTask = undefined;
  task?.();
}

/**
 * For a receiver that expects no further event. If its own is the first of this turn of the event
 * loop, the turn ends with `task`. The descriptor stays readable until the next, which spares a loop
 * of requests a second task and the two system calls that quieten and ring it.
 * @param {() => void} task
 */
function queueLastTask(task) {
  if (isFirstOfTurn) soleTask = task;
  else setImmediate(task);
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

module.exports = { configure, open, takeEvents, queueLastTask, subscribe, unsubscribe, keepAlive };
