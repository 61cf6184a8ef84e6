// The bus's store, as strings. One handle both writes and listens, so it never hears itself.
'use strict';

const client = require('./client');
const { EventType, NS_PER_MS } = require('./constants');
const native = require('./native');
const { decodeText, encodeName, encodeText } = require('./text');

/** A write is synchronous and cannot be queued, so it waits this long for a listener to read. */
const PATIENCE_NS = 1000 * NS_PER_MS;
const QUOTA_CODES = ['EDQUOT', 'EMSGSIZE', 'ENAMETOOLONG', 'ENOSPC'];

/**
 * @typedef {object} Change
 * @property {string | null} key
 * @property {string | null} oldValue
 * @property {string | null} newValue
 * @property {string} url
 */

let handle = 0;
/** Not 0 while the handle listens. */
let context = 0;
/** 0 after a wait in vain, so that a stopped listener costs the event loop one wait. */
let patience = PATIENCE_NS;

function open() {
  if (handle) return handle;
  client.open();
  return (handle = native.openStore(0));
}

/** @param {native.Output | undefined} output */
function decodeOrNull(output) {
  return output === undefined ? null : decodeText(output);
}

/** @param {string} key */
function get(key) {
  return decodeOrNull(native.getItem(open(), encodeName(key)));
}

/**
 * @param {string} [key] Without it, clear.
 * @param {string} [value] Without it, delete.
 */
function write(key, value) {
  try {
    native.writeItem(open(), key && encodeName(key), value && encodeText(value), patience);
    patience = PATIENCE_NS;
  } catch (error) {
    const { code, message } = /** @type {import('../index').BusError} */ (error);
    if (code === 'ETIMEDOUT') patience = 0;
    throw QUOTA_CODES.includes(code) ? new QuotaExceededError(message) : error;
  }
}

function listKeys() {
  return native.listKeys(open()).map(decodeText);
}

function summarize() {
  open();
  const [count, version] = native.countItems();
  return { count, version };
}

/** @param {(change: Change) => void} onChange Runs as a task of its own. */
function startListening(onChange) {
  if (context) return;
  const opened = client.subscribe((type, key, oldValue, newValue, writer) => {
    // A gap has no fields, and so reads as a clear: anything may have changed.
    setImmediate(onChange, {
      key: decodeOrNull(key),
      oldValue: decodeOrNull(oldValue),
      newValue: decodeOrNull(newValue),
      url: type === EventType.STORE_CHANGED ? `shmbus:${writer}` : '',
    });
  }, native.openStore);
  native.close(handle);
  ({ context, handle } = opened);
  client.keepAlive(context, true);
}

function stopListening() {
  if (!context) return;
  native.close(handle);
  client.unsubscribe(context);
  client.keepAlive(context, false);
  context = handle = 0;
}

module.exports = { get, write, listKeys, summarize, startListening, stopListening };
