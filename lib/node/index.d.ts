/** A failure of the C library. */
export interface BusError extends Error {
  /** Such as `ENAMETOOLONG`. */
  code: string;
  errno: number;
}

export interface Options {
  /** A name or a path. Default: `$SHMBUS`, or else `default`. */
  bus?: string;
  /** The permissions of a new bus. Default `0o600`. */
  mode?: number;
  /** The group id of a new bus. */
  group?: number;
  /** The bytes that a new bus may grow to. Default 16 GiB. */
  maxSize?: number;
  /** How this client appears in `busctl peers`. */
  label?: string;
}

/** Choose the bus. It must come before the first use, and each worker needs its own call. */
export function configure(options: Options): void;

/** The `data` of a `messageerror` event. */
export interface Loss extends Error {
  /** A sender overran this listener, or a message could not be decoded. */
  code: 'EOVERFLOW' | 'EBADMSG';
  lost: number;
}

type Listener<E> = ((event: E) => unknown) | { handleEvent(event: E): unknown };
type AddOptions = Parameters<EventTarget['addEventListener']>[2];
type RemoveOptions = Parameters<EventTarget['removeEventListener']>[2];
type Delivery<T> = Omit<MessageEvent, 'data'> & { readonly data: T };

export interface BroadcastChannelEventMap<T> {
  message: Delivery<T>;
  messageerror: Delivery<Loss>;
}

export class BroadcastChannel<T = any> extends EventTarget {
  constructor(name: string);
  readonly name: string;
  onmessage: ((event: Delivery<T>) => unknown) | null;
  onmessageerror: ((event: Delivery<Loss>) => unknown) | null;
  /**
   * It never waits: while the channel is full, posts queue in this process.
   * @throws {BusError} `EMSGSIZE` above 16 MiB, and `ENOBUFS` once 256 MiB are queued.
   */
  postMessage(message: T): void;
  close(): void;
  [Symbol.dispose](): void;
  /** Resolves when no post of this name is queued in this context. */
  flushed(): Promise<void>;
  ref(): this;
  /** Let the process exit while the channel is open. */
  unref(): this;
  addEventListener<K extends keyof BroadcastChannelEventMap<T>>(
    type: K,
    listener: Listener<BroadcastChannelEventMap<T>[K]>,
    options?: AddOptions,
  ): void;
  addEventListener(...parameters: Parameters<EventTarget['addEventListener']>): void;
  removeEventListener<K extends keyof BroadcastChannelEventMap<T>>(
    type: K,
    listener: Listener<BroadcastChannelEventMap<T>[K]>,
    options?: RemoveOptions,
  ): void;
  removeEventListener(...parameters: Parameters<EventTarget['removeEventListener']>): void;
}

export type LockMode = 'exclusive' | 'shared';

export interface LockOptions {
  mode?: LockMode;
  ifAvailable?: boolean;
  steal?: boolean;
  signal?: AbortSignal;
}

export interface LockInfo {
  name: string;
  mode: LockMode;
  clientId: string;
}

export interface LockManagerSnapshot {
  held: LockInfo[];
  pending: LockInfo[];
}

export class Lock {
  private constructor();
  readonly name: string;
  readonly mode: LockMode;
}

export class LockManager {
  private constructor();
  request<T>(name: string, callback: (lock: Lock) => T): Promise<Awaited<T>>;
  request<T>(
    name: string,
    options: LockOptions & { ifAvailable?: false },
    callback: (lock: Lock) => T,
  ): Promise<Awaited<T>>;
  request<T>(
    name: string,
    options: LockOptions,
    callback: (lock: Lock | null) => T,
  ): Promise<Awaited<T>>;
  query(): Promise<LockManagerSnapshot>;
}

export const locks: LockManager;

/** How the last hold on a name ended. */
export type Previous = 'none' | 'released' | 'died' | 'stolen';

export interface Grant {
  /** The fencing token: greater than that of every earlier grant of the name. */
  token: bigint;
  previous: Previous;
}

export function grantOf(lock: Lock): Grant;

export class Storage {
  private constructor();
  readonly length: number;
  key(index: number): string | null;
  getItem(key: string): string | null;
  /** @throws {QuotaExceededError} If it does not fit. */
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
  clear(): void;
  [key: string]: any;
}

export const localStorage: Storage;

export interface StorageEventInit {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
  key?: string | null;
  oldValue?: string | null;
  newValue?: string | null;
  url?: string;
  storageArea?: Storage | null;
}

export class StorageEvent extends Event {
  constructor(type: string, init?: StorageEventInit);
  readonly key: string | null;
  readonly oldValue: string | null;
  readonly newValue: string | null;
  /** `shmbus:` and the writer's client id. */
  readonly url: string;
  readonly storageArea: Storage | null;
  initStorageEvent(
    type: string,
    bubbles?: boolean,
    cancelable?: boolean,
    key?: string | null,
    oldValue?: string | null,
    newValue?: string | null,
    url?: string,
    storageArea?: Storage | null,
  ): void;
}

/** Hear of the changes that other processes and workers make to `localStorage`. */
export function addEventListener(
  type: 'storage',
  listener: Listener<StorageEvent>,
  options?: AddOptions,
): void;
export function removeEventListener(
  type: 'storage',
  listener: Listener<StorageEvent>,
  options?: RemoveOptions,
): void;

export interface ElectOptions {
  /** What to announce, in up to 4,096 bytes. Default: the empty string. */
  value?: string | Uint8Array;
  /** With `false`, others see no leader until `term.announce()`. */
  announce?: boolean;
  /** Gives up the campaign. It has no effect once the callback has started. */
  signal?: AbortSignal;
}

export interface Term extends Grant {
  name: string;
  /** Aborts when the term is over, as when its lock is stolen. */
  signal: AbortSignal;
  /** Show this context as the leader, or change its value. */
  announce(value?: string | Uint8Array): void;
}

/** Wait to be elected, and lead until the callback's result settles. A theft is an `AbortError`. */
export function elect<T>(name: string, callback: (term: Term) => T): Promise<Awaited<T>>;
export function elect<T>(
  name: string,
  options: ElectOptions,
  callback: (term: Term) => T,
): Promise<Awaited<T>>;

export interface Leader {
  token: bigint;
  clientId: string;
  pid: number;
  /** Text if it is UTF-8. */
  value: string | Uint8Array;
}

export function getLeader(name: string): Leader | null;

/** Report the leader, if there is one, and each change. Quick changes may be seen as one. */
export function watchLeader(
  name: string,
  listener: (leader: Leader | null) => unknown,
): Disposable & { close(): void };

export interface CallOptions {
  /** Milliseconds for the whole call, with its retries and handovers. Default 5,000. */
  timeout?: number;
  /** Running it twice does no harm, so it goes to the next leader whatever happened. */
  idempotent?: boolean;
  /** A name for the operation, by which a handler tells a repeat. It too survives a handover. */
  key?: string;
  /** Calls with the same order key, from any process, run one after another. */
  order?: string;
  /** How often to try while the handler throws `TryAgain`. Default 3. */
  attempts?: number;
}

/** `EREMOTEIO`: the handler threw. `ECONNRESET`: the leader changed. `ETIMEDOUT`. */
export interface CallError extends BusError {
  /** With `EREMOTEIO`, the handler's negative errno. */
  status: number;
  /** False if it is certain that the call had no effect. */
  mayHaveRun: boolean;
}

/** Call the name's leader, waiting for one if need be. Rejects with a `CallError`. */
export function call<T = any>(name: string, body?: unknown, options?: CallOptions): Promise<T>;

export interface Request {
  key: string | undefined;
  clientId: string;
  /** Of this term. */
  token: bigint;
  attempt: number;
  /** How many milliseconds longer the caller will wait. */
  timeLeft(): number;
}

/** Its result, once settled, is the reply. */
export type Handler = (body: any, request: Request) => unknown;

export interface Service {
  /** Elected: become ready. If it throws, the next candidate gets its turn. */
  open?(grant: Grant): unknown;
  handle: Handler;
  /** A client that called in this term has ended. */
  gone?(clientId: string): unknown;
  /** Undo `open`, once every handler has settled. No successor opens before, unless by theft. */
  close?(): unknown;
}

export interface Server extends AsyncDisposable {
  /** End the term, and queue for another. */
  resign(): void;
  /** Withdraw the offer. It resolves when the term has ended, so a handler must not await it. */
  close(): Promise<void>;
}

/** Offer to serve the name. Of all that do, the one that is its leader serves. */
export function serve(name: string, service: Handler | Service): Server;

/** For a handler to throw when it has done nothing, and the call should be tried again. */
export class TryAgain extends Error {}

// Only what is marked above is exported.
export {};
