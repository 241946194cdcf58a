const { rejects } = require('node:assert/strict');
const { Client } = require('../node/node_modules/node-beanstalk');

const calls = {
  put: ['x'], watch: ['emails'], reserve: [], reserveWithTimeout: [0], reserveJob: [1],
  delete: [1], release: [1], bury: [1], touch: [1], kickJob: [1],
  peek: [1], peekReady: [], kick: [1], pauseTube: ['default', 1],
  stats: [], statsJob: [1], statsTube: ['default'], listTubes: [],
};

async function run(address) {
  const [host, port] = address.split(':');
  const client = new Client({ host, port: Number(port) });
  await client.connect();
  for (const [method, args] of Object.entries(calls)) {
    await rejects(client[method](...args), /INTERNAL_ERROR/, method);
  }
  await client.disconnect();
  console.log('passed');
}

if (process.argv.length === 2) {
  console.log('every call');
} else {
  run(process.argv[2]);
}
