'use strict';

const { checkCount } = require('./checks');
const { localStorage } = require('./storage');
const { defineInterface, toDictionary } = require('./webidl');

/** @param {unknown} value */
function toStringOrNull(value) {
  return value === undefined || value === null ? null : `${value}`;
}

/** @param {import('../index').StorageEventInit} init */
function readFields({ key, newValue, oldValue, storageArea = null, url = '' }) {
  if (storageArea !== null && storageArea !== localStorage)
    throw new TypeError('storageArea must be a Storage');
  return {
    key: toStringOrNull(key),
    newValue: toStringOrNull(newValue),
    oldValue: toStringOrNull(oldValue),
    storageArea,
    url: `${url}`.toWellFormed(),
  };
}

class StorageEvent extends Event {
  #fields;

  /**
   * @param {string} type
   * @param {import('../index').StorageEventInit} init
   */
  constructor(type, init = {}) {
    checkCount('StorageEvent', arguments.length, 1);
    const fields = toDictionary(init);
    super(type, fields);
    this.#fields = readFields(fields);
  }

  get key() {
    return this.#fields.key;
  }

  get oldValue() {
    return this.#fields.oldValue;
  }

  get newValue() {
    return this.#fields.newValue;
  }

  get url() {
    return this.#fields.url;
  }

  get storageArea() {
    return this.#fields.storageArea;
  }

  /**
   * @param {string} type
   * @param {any[]} rest
   */
  initStorageEvent(type, ...rest) {
    checkCount('initStorageEvent', arguments.length, 1);
    const [bubbles, cancelable, key, oldValue, newValue, url, storageArea] = rest;
    const fields = readFields({ key, oldValue, newValue, url, storageArea });
    if (this.eventPhase !== 0) return;
    this.initEvent(type, bubbles, cancelable);
    this.#fields = fields;
  }
}

defineInterface(StorageEvent);

module.exports = { StorageEvent };
