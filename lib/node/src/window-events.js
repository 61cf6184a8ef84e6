// Where `storage` events go, in place of a window. The store is listened to only while somebody
// listens here, so that a program that merely reads it neither holds writers back nor stays alive.
'use strict';

const { getEventListeners } = require('node:events');
const { localStorage } = require('./storage');
const { StorageEvent } = require('./storage-event');
const store = require('./store');

/** A listener's `signal` ends it through removeEventListener, and its `once` in a dispatch. */
class WindowEvents extends EventTarget {
  #isLookDue = false;

  /** @param {Parameters<EventTarget['addEventListener']>} parameters */
  addEventListener(...parameters) {
    super.addEventListener(...parameters);
    this.#followListeners();
  }

  /** @param {Parameters<EventTarget['removeEventListener']>} parameters */
  removeEventListener(...parameters) {
    super.removeEventListener(...parameters);
    this.#followListenersSoon();
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    this.#followListenersSoon();
    return super.dispatchEvent(event);
  }

  /** A program that awaits one event often listens for the next, and must miss none between. */
  #followListenersSoon() {
    if (this.#isLookDue) return;
    this.#isLookDue = true;
    setImmediate(() => {
      this.#isLookDue = false;
      this.#followListeners();
    });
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
