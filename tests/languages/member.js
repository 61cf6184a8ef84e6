// As member.c.
'use strict';

const { BroadcastChannel, elect } = require('shmbus');

const news = new BroadcastChannel('news');
news.onmessage = ({ data }) =>
  console.log(typeof data === 'string' ? `text ${data}` : `bytes ${Buffer.from(data)}`);
elect('jobs', { value: 'node' }, ({ previous }) => {
  news.postMessage(`node é ${previous}`);
  news.postMessage(Buffer.from('node'));
  return new Promise(() => {});
});
console.log('ready');
