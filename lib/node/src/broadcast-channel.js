'use strict';

const { getEventListeners } = require('node:events');
const { checkCount } = require('./checks');
const client = require('./client');
const { Hub } = require('./hub');
const { decode, encode } = require('./payload');
const { EventHandler, defineInterface } = require('./webidl');

/**
 * @param {string} type
 * @param {unknown} data
 */
function makeEvent(type, data) {
  // Every client of a bus counts as one origin, so the receiver's is the sender's.
  const origin = Reflect.get(globalThis, 'location')?.origin ?? '';
  const event = new MessageEvent(type, { data, origin });
  // The constructor makes null of it.
  return data === undefined ? Object.defineProperty(event, 'data', { value: data }) : event;
}

class BroadcastChannel extends EventTarget {
  #name;
  #hub;
  #isOpen = true;
  #onmessage = new EventHandler(this, 'message');
  #onmessageerror = new EventHandler(this, 'messageerror');

  /** @type {import('./hub').Member} */
  #member = {
    onMessage: (payload, format) => {
      if (!this.#isOpen) return;
      let data;
      try {
        data = decode(payload, format);
      } catch (cause) {
        return this.#reportLoss('a message could not be decoded', 'EBADMSG', 1, { cause });
      }
      super.dispatchEvent(makeEvent('message', data));
    },
    onGap: (lost) => {
      if (this.#isOpen) this.#reportLoss(`${lost} messages were missed`, 'EOVERFLOW', lost);
    },
  };

  /** @param {string} name */
  constructor(name) {
    checkCount('BroadcastChannel', arguments.length, 1);
    super();
    this.#name = `${name}`;
    this.#hub = Hub.join(this.#name, this.#member);
    client.keepAlive(this, true);
  }

  get name() {
    return this.#name;
  }

  get onmessage() {
    return this.#onmessage.value;
  }

  set onmessage(handler) {
    this.#onmessage.set(handler);
  }

  get onmessageerror() {
    return this.#onmessageerror.value;
  }

  set onmessageerror(handler) {
    this.#onmessageerror.set(handler);
  }

  /** @param {unknown} message */
  postMessage(message) {
    checkCount('postMessage', arguments.length, 1);
    this.#checkOpen();
    const { payload, format } = encode(message);
    // A getter of the message can have closed it.
    this.#checkOpen();
    this.#hub.post(this.#member, payload, format);
  }

  close() {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#hub.leave(this.#member);
    client.keepAlive(this, false);
  }

  [Symbol.dispose]() {
    this.close();
  }

  flushed() {
    return this.#hub.flushed();
  }

  ref() {
    client.keepAlive(this, this.#isOpen);
    return this;
  }

  unref() {
    client.keepAlive(this, false);
    return this;
  }

  #checkOpen() {
    if (!this.#isOpen) throw new DOMException('the channel is closed', 'InvalidStateError');
  }

  /**
   * @param {string} what
   * @param {string} code
   * @param {number} lost
   * @param {ErrorOptions} [options]
   */
  #reportLoss(what, code, lost, options) {
    const error = new Error(`${what} on channel ${JSON.stringify(this.#name)}`, options);
    Object.assign(error, { code, lost });
    if (getEventListeners(this, 'messageerror').length > 0)
      super.dispatchEvent(makeEvent('messageerror', error));
    else if (getEventListeners(this, 'message').length > 0) process.emitWarning(error);
  }
}

defineInterface(BroadcastChannel);

module.exports = { BroadcastChannel };
