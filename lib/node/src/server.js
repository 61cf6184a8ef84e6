// Serving a name, term after term.
'use strict';

const { EAGAIN, EIO } = require('node:os').constants.errno;
const { inspect } = require('node:util');
const { checkFunction, checkString } = require('./checks');
const client = require('./client');
const { EventType, Format, NS_PER_MS } = require('./constants');
const { makeGrant } = require('./hold');
const native = require('./native');
const { decode, encode } = require('./payload');
const { decodeText, encodeName } = require('./text');

/** Only this asks for a retry: an EAGAIN from deep in a handler does not mean that nothing was done. */
class TryAgain extends Error {
  name = 'TryAgain';
}

/** @param {unknown} error */
function describe(error) {
  return Error.isError(error) ? error.message : inspect(error);
}

/** @param {any} error */
function statusOf(error) {
  if (error instanceof TryAgain) return -EAGAIN;
  const errno = error?.errno;
  return errno < 0 && errno === (errno | 0) && errno !== -EAGAIN ? errno : -EIO;
}

class Server {
  #service;
  #context;
  /** 0 once it is closed. */
  #handle;
  #token = 0n;
  #running = 0;
  /** @type {(() => void) | undefined} */
  #onIdle;
  /** @type {(() => void) | undefined} */
  #onDone;
  /** @type {Promise<void> | undefined} */
  #closed;

  /**
   * @param {string} name
   * @param {import('../index').Service} service
   */
  constructor(name, service) {
    const { context, handle } = client.subscribe(
      (type, ...fields) => void setImmediate(() => this.#act(type, fields)),
      (id) => native.serve(encodeName(name), id),
    );
    this.#service = service;
    this.#context = context;
    this.#handle = handle;
    client.keepAlive(this, true);
  }

  resign() {
    if (this.#handle) native.resign(this.#handle);
  }

  close() {
    return (this.#closed ??= new Promise((resolve) => {
      this.#onDone = resolve;
      native.withdraw(this.#handle);
    }));
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  /**
   * @param {number} type
   * @param {any[]} fields
   */
  #act(type, fields) {
    if (type === EventType.REQUEST) this.#answer(fields);
    else if (type === EventType.SERVER_OPEN) this.#openTerm(makeGrant(fields[0], fields[1]));
    else if (type === EventType.CALLER_GONE) this.#service.gone?.(`${fields[0]}`);
    else if (type === EventType.SERVER_CLOSE) this.#closeTerm();
    else if (type === EventType.SERVER_DONE) this.#finish();
  }

  /** @param {import('../index').Grant} grant */
  async #openTerm(grant) {
    let failure;
    this.#token = grant.token;
    try {
      await this.#service.open?.(grant);
    } catch (error) {
      failure = describe(error);
    }
    native.proceed(this.#handle, failure);
  }

  /** @param {any[]} fields */
  async #answer([payload, format, key, id, attempt, handle]) {
    let isAnswered = false;
    this.#running++;
    try {
      const reply = encode(
        await this.#service.handle(decode(payload, format), {
          key: key === undefined ? undefined : decodeText(key),
          clientId: `${id}`,
          token: this.#token,
          attempt,
          timeLeft: () => (isAnswered ? 0 : native.timeLeft(handle) / NS_PER_MS),
        }),
      );
      native.respond(handle, reply.payload, reply.format, 0);
    } catch (error) {
      native.respond(handle, describe(error), Format.PLAIN, statusOf(error));
    }
    isAnswered = true;
    if (--this.#running === 0) this.#onIdle?.();
  }

  async #closeTerm() {
    if (this.#running > 0) await new Promise((resolve) => (this.#onIdle = () => resolve(null)));
    try {
      await this.#service.close?.();
    } finally {
      native.proceed(this.#handle);
    }
  }

  #finish() {
    native.close(this.#handle);
    this.#handle = 0;
    client.unsubscribe(this.#context);
    client.keepAlive(this, false);
    this.#onDone?.();
  }
}

/** @type {typeof import('../index').serve} */
function serve(name, handlerOrService) {
  const service =
    typeof handlerOrService === 'function' ? { handle: handlerOrService } : handlerOrService;
  checkString('the name', name);
  checkFunction('the handler', service?.handle);
  for (const hook of /** @type {const} */ (['open', 'gone', 'close']))
    if (service[hook] !== undefined) checkFunction(hook, service[hook]);
  return new Server(name, service);
}

module.exports = { serve, TryAgain };
