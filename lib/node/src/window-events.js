// Where `storage` events go, in place of a window. The store is listened to only while somebody
// listens here, so that a program that merely reads it neither holds writers back nor stays alive.
'use strict';

const { getEventListeners } = require('node:events');
const { localStorage } = require('./storage');
const { StorageEvent } = require('./storage-event');
const store = require('./store');

/** Node removes a listener that has `once` or `signal` through removeEventListener too. */
class WindowEvents extends EventTarget {
  /** @param {Parameters<EventTarget['addEventListener']>} parameters */
  addEventListener(...parameters) {
    super.addEventListener(...parameters);
    this.#followListeners();
  }

  /** @param {Parameters<EventTarget['removeEventListener']>} parameters */
  removeEventListener(...parameters) {
    super.removeEventListener(...parameters);
    // A listener with `once` often adds the next, and must miss nothing in between.
    setImmediate(() => this.#followListeners());
  }

  #followListeners() {
    if (getEventListeners(this, 'storage').length === 0) return store.stopListening();
    store.startListening((change) => {
      const storageArea = /** @type {import('../index').Storage} */ (localStorage);
      this.dispatchEvent(new StorageEvent('storage', { ...change, storageArea }));
    });
  }
}

module.exports = { windowEvents: new WindowEvents() };
