// The functions of native/. Each throws the library's failure, and needs open() first.

/** A string is passed as UTF-8. */
export type Input = string | Uint8Array;
/** A string if it is plain ASCII. */
export type Output = string | ArrayBuffer;
export type Handle = number;
export type LeaderFields = [token: bigint, client: bigint, pid: number, value: Output];

/**
 * The fields of each type of event:
 *
 *     MESSAGE                payload, format
 *     GAP                    lost
 *     GRANTED, SERVER_OPEN   token, previous
 *     REFUSED                error
 *     LEADER_CHANGED         LeaderFields
 *     REPLY                  payload, format, error, status, mayHaveRun
 *     STORE_CHANGED          key, oldValue, newValue, writer
 *     REQUEST                payload, format, key, client, attempt, the request's handle
 *     CALLER_GONE            client
 */
export type Receiver = (type: number, ...fields: any[]) => void;

/** Returns the client's id. */
export function open(
  bus: string,
  mode: number | undefined,
  group: number | undefined,
  maxSize: number | undefined,
  label: string | undefined,
  onReadable: () => void,
): bigint;
export function keepAlive(keep: boolean): void;
export function close(handle: Handle): void;
/** It stops early if `take` gives true. */
export function takeEvents(
  take: (context: number, type: number, ...fields: any[]) => boolean,
): void;

export function openChannel(name: Input, context: number): Handle;
/** These return the bytes that are left in the outbox. */
export function post(channel: Handle, payload: Input, format: number): number;
export function flush(channel: Handle): number;
export function drain(channel: Handle): void;
/** That of the channel's next post, or of this handle's last. */
export function sequence(channel: Handle, posted: boolean): bigint;
export function receive(
  channel: Handle,
): [sequence: bigint, payloadOrLost: Output | number, format: number] | undefined;

/** Undefined if the lock is not available. */
export function requestLock(
  name: Input,
  context: number,
  flags: number,
  ifAvailable: boolean,
): Handle | undefined;
export function openElection(name: Input, context: number, campaign: boolean): Handle;
/** Closes the handle too. False if the hold was stolen. */
export function release(lockOrElection: Handle): boolean;
export function announce(election: Handle, value: Input): void;
export function leader(name: Input): LeaderFields | undefined;
export function queryLocks(): [name: Output, shared: boolean, client: bigint, pending: boolean][];

/** With a context of 0, it gets no changes. */
export function openStore(context: number): Handle;
export function getItem(store: Handle, key: Input): Output | undefined;
/** Without a key it clears, and without a value it deletes. */
export function writeItem(
  store: Handle,
  key: Input | undefined,
  value: Input | undefined,
  timeoutNs: number,
): void;
export function listKeys(store: Handle): Output[];
export function countItems(): [keys: number, version: bigint];

export function openCaller(name: Input): Handle;
export function call(
  caller: Handle,
  context: number,
  body: Input,
  format: number,
  timeoutNs: number,
  attempts: number,
  idempotent: boolean,
  key: Input | undefined,
  order: Input | undefined,
): void;
export function serve(name: Input, context: number): Handle;
export function proceed(server: Handle, failure?: string): void;
export function resign(server: Handle): void;
export function withdraw(server: Handle): void;
/** With a status, the body is the error's text, as a string. The handle is gone afterwards. */
export function respond(request: Handle, body: Input, format: number, status: number): void;
export function timeLeft(request: Handle): number;
