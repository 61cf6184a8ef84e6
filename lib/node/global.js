// Installs the browser's names as globals, over those of Node's that stop at the process.
'use strict';

const {
  BroadcastChannel,
  Lock,
  LockManager,
  Storage,
  StorageEvent,
  localStorage,
  locks,
} = require('./index');
const { EventHandler } = require('./src/webidl');
const { windowEvents } = require('./src/window-events');

/**
 * @param {object} owner
 * @param {Record<string, unknown>} values
 */
function install(owner, values) {
  for (const [name, value] of Object.entries(values))
    Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}

/**
 * If something else has made the global object an event target, it keeps all other events.
 * @param {'addEventListener' | 'removeEventListener' | 'dispatchEvent'} method
 */
function shareMethod(method) {
  const earlier = Reflect.get(globalThis, method);
  return (/** @type {any[]} */ ...parameters) => {
    const type = method === 'dispatchEvent' ? parameters[0]?.type : parameters[0];
    return earlier && type !== 'storage'
      ? Reflect.apply(earlier, globalThis, parameters)
      : Reflect.apply(windowEvents[method], windowEvents, parameters);
  };
}

install(globalThis, {
  BroadcastChannel,
  Lock,
  LockManager,
  Storage,
  StorageEvent,
  localStorage,
  addEventListener: shareMethod('addEventListener'),
  removeEventListener: shareMethod('removeEventListener'),
  dispatchEvent: shareMethod('dispatchEvent'),
});
Object.defineProperty(Object.getPrototypeOf(navigator), 'locks', {
  get: () => locks,
  enumerable: true,
  configurable: true,
});

const onstorage = new EventHandler(windowEvents, 'storage');
Object.defineProperty(globalThis, 'onstorage', {
  get: () => onstorage.value,
  set: onstorage.set.bind(onstorage),
  configurable: true,
});
