// Compiled against the installed package, and never run.
import * as shmbus from 'shmbus';

const channel = new shmbus.BroadcastChannel<{ sku: number }>('prices').unref();
channel.addEventListener('message', ({ data }) => data.sku.toFixed(), { once: true });
channel.onmessageerror = ({ data }) => data.lost + 1;
// @ts-expect-error
channel.postMessage('text');

export const token: bigint = await shmbus.locks.request(
  'a',
  async (lock) => shmbus.grantOf(lock).token,
);
// @ts-expect-error
await shmbus.locks.request('a', { ifAvailable: true }, (lock) => lock.name);

shmbus.addEventListener('storage', ({ key }) => key?.length);
shmbus.localStorage.theme = 'dark';
await shmbus.elect('jobs', { announce: false }, (term) => term.announce(`${term.token}`));
await shmbus.serve('stock', { handle: (_body, { attempt }) => attempt }).close();
export const left: number = await shmbus.call<number>('stock', 42, { timeout: 100 });
