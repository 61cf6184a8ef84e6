// The life of one request for a lock or for leadership: wait, run the callback, release, settle.
'use strict';

const { AsyncResource } = require('node:async_hooks');
const { addAbortListener } = require('node:events');
const client = require('./client');
const { EventType, PREVIOUS_NAMES } = require('./constants');
const native = require('./native');

/**
 * @param {bigint} token
 * @param {number} previous
 * @returns {import('../index').Grant}
 */
function makeGrant(token, previous) {
  return { token, previous: PREVIOUS_NAMES[previous] };
}

function stolenError() {
  return new DOMException('the lock was stolen by another request', 'AbortError');
}

/**
 * @typedef {object} Steps
 * @property {(context: number) => native.Handle | undefined} request Undefined: not available.
 * @property {(grant: import('../index').Grant | null, handle: native.Handle) => unknown} run
 * @property {(reason: unknown) => void} [onEnd] The handle is gone, perhaps before `run`.
 * @property {AbortSignal} [signal]
 */

/** The requests whose callbacks have yet to start. */
let unstarted = 0;

/** As an AsyncResource, it gives the callback the AsyncLocalStorage of whoever asked. */
class Hold extends AsyncResource {
  #steps;
  #resolve;
  #reject;
  #context;
  /** 0 when it has neither a place in the queue nor the lock. */
  #handle;
  /** No other listener of the signal can stop this one. @type {Disposable | undefined} */
  #abortListener;
  #isAborted = false;
  #isWaiting = true;

  /**
   * @param {Steps} steps
   * @param {(value: any) => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  constructor(steps, resolve, reject) {
    super('shmbus.Hold');
    steps.signal?.throwIfAborted();
    const { context, handle } = client.subscribe(
      (type, first, second) => this.#receive(type, first, second),
      steps.request,
    );
    this.#steps = steps;
    this.#resolve = resolve;
    this.#reject = reject;
    this.#context = context;
    this.#handle = handle ?? 0;
    unstarted++;
    if (handle) {
      client.keepAlive(this, true);
      this.#abortListener = steps.signal && addAbortListener(steps.signal, () => this.#abort());
    } else {
      client.unsubscribe(context);
      // The callbacks of earlier grants come first.
      client.takeEvents();
      setImmediate(() => this.#start(null));
    }
  }

  #abort() {
    this.#isAborted = true;
    this.#fail(this.#steps.signal?.reason);
  }

  /** @type {native.Receiver} */
  #receive(type, first, second) {
    if (type !== EventType.GRANTED)
      return this.#fail(type === EventType.STOLEN ? stolenError() : first);
    const grant = makeGrant(first, second);
    // A thief's victim may be in this context too, and must hear before the thief runs.
    const isLast = unstarted === 1 && grant.previous !== 'stolen';
    this.#isWaiting = false;
    (isLast ? client.queueLastTask : setImmediate)(() => this.#start(grant));
  }

  /** @param {import('../index').Grant | null} grant */
  async #start(grant) {
    unstarted--;
    this.#abortListener?.[Symbol.dispose]();
    if (this.#isAborted) return;
    try {
      const value = await this.runInAsyncScope(this.#steps.run, undefined, grant, this.#handle);
      this.#release();
      this.#resolve(value);
    } catch (error) {
      this.#release();
      this.#reject(error);
    }
  }

  /** @param {unknown} reason */
  #fail(reason) {
    this.#abortListener?.[Symbol.dispose]();
    if (this.#isWaiting) unstarted--;
    this.#isWaiting = false;
    this.#reject(reason);
    this.#release(reason);
  }

  /** @param {unknown} [reason] */
  #release(reason) {
    if (!this.#handle) return;
    // A theft can come to light here, before its event.
    if (!native.release(this.#handle)) this.#reject((reason ??= stolenError()));
    this.#handle = 0;
    client.unsubscribe(this.#context);
    client.keepAlive(this, false);
    this.#steps.onEnd?.(reason);
  }
}

/**
 * @param {() => Steps} prepare Checks the arguments. What it throws rejects the promise.
 * @returns {Promise<any>}
 */
function hold(prepare) {
  return new Promise((resolve, reject) => new Hold(prepare(), resolve, reject));
}

module.exports = { hold, makeGrant };
