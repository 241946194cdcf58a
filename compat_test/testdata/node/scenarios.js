const { deepEqual: same, rejects } = require('node:assert/strict');
const { Client, Pool } = require('node-beanstalk');

// Requires some of the values in a reply to a stats command.
function has(stats, want) {
  same(stats, { ...stats, ...want });
}

const scenarios = {
  async 'life of a job'(client) {
    const job = { id: 1, payload: { greeting: 'żółć\r\n' } };
    same(await client.put(job.payload, 3600, 10), { id: 1, state: 'ready' });
    same(await client.peekReady(), job);
    same(await client.reserve(), job);
    same(await client.touch(1), true);
    same(await client.release(1, 20, 3600), 'delayed');
    same(await client.peekDelayed(), job);
    same(await client.kickJob(1), true);
    same(await client.reserveJob(1), job);
    same(await client.bury(1, 30), true);
    same(await client.peekBuried(), job);
    same(await client.kick(10), 1);
    same(await client.peek(1), job);

    const stats = await client.statsJob(1);
    same(Object.keys(stats).length, 14);
    has(stats, { id: 1, tube: 'default', state: 'ready', pri: 30, ttr: 3600, reserves: 2, releases: 1, buries: 1, kicks: 2 });
    same(await client.delete(1), true);
    has(await client.stats(), { 'total-jobs': 1, 'current-jobs-ready': 0 });
  },

  async tubes(client) {
    same(await client.use('emails'), 'emails');
    same(await client.listTubeUsed(), 'emails');
    same(await client.watch('emails'), 2);
    same(await client.watch('images'), 3);
    same(await client.ignore('default'), true);
    same(await client.listTubes(), ['default', 'emails', 'images']);
    same(await client.listTubesWatched(), ['emails', 'images']);

    await client.put('welcome');
    same(await client.pauseTube('emails', 3600), true);
    same(await client.reserveWithTimeout(0), null);
    const stats = await client.statsTube('emails');
    same(Object.keys(stats).length, 14);
    has(stats, { name: 'emails', pause: 3600, 'current-jobs-ready': 1 });
    same(await client.pauseTube('emails', 0), true);
    same(await client.reserveWithTimeout(0), { id: 1, payload: 'welcome' });
  },

  async 'stats are sound YAML'(client) {
    const stats = await client.stats();
    has(stats, { version: '1.13', 'max-job-size': 65535, draining: false });
    same(['id', 'hostname', 'os', 'platform'].map((key) => typeof stats[key]), Array(4).fill('string'));
    same(typeof stats['rusage-utime'], 'number');
    // A name is never quoted, so YAML decides its type, as with beanstalkd 1.12.
    for (const [name, read] of [['emails', 'emails'], ['a;b$(c)', 'a;b$(c)'], ['2024', 2024], ['true', true]]) {
      await client.use(name);
      const { id } = await client.put('x');
      has(await client.statsTube(name), { name: read });
      has(await client.statsJob(id), { tube: read });
    }
  },

  async errors(client) {
    for (const method of ['delete', 'bury', 'touch', 'kickJob']) {
      same([method, await client[method](1)], [method, false]);
    }
    for (const method of ['release', 'reserveJob', 'statsJob', 'peek', 'peekReady', 'peekDelayed', 'peekBuried']) {
      same([method, await client[method](1)], [method, null]);
    }
    same(await client.statsTube('absent'), null);
    same(await client.pauseTube('absent', 1), false);
    same(await client.ignore('default'), false);
    // With JSON's quotes this is one byte too many for the server, and just fits the client's own limit.
    await rejects(client.put('x'.repeat(65534)), { code: 'JOB_TOO_BIG' });
    await client.put('slow', 2);
    await client.reserve();
    await rejects(client.reserve(), { code: 'DEADLINE_SOON' });
  },

  async 'a pool of workers gets each job once'(client, clientOptions) {
    const pool = new Pool({ clientOptions, capacity: 4 });
    const payloads = Array.from({ length: 40 }, (_, i) => `job ${i}`);
    const worked = payloads.map(async () => {
      const worker = await pool.connect();
      const { id, payload } = await worker.reserve();
      same(await worker.delete(id), true);
      worker.releaseClient();
      return payload;
    });
    await Promise.all(payloads.map((payload) => client.put(payload)));
    same((await Promise.all(worked)).sort(), payloads.sort());
    has(await client.stats(), { 'current-workers': 4, 'cmd-delete': 40 });
    await pool.disconnect();
  },
};

async function run(address, scenario) {
  const [host, port] = address.split(':');
  const options = { host, port: Number(port), dataReadTimeoutMs: 30_000 };
  const client = new Client(options);
  await client.connect();
  await scenarios[scenario](client, options);
  await client.disconnect();
  console.log('passed');
}

if (process.argv.length === 2) {
  console.log(Object.keys(scenarios).join('\n'));
} else {
  run(...process.argv.slice(2));
}
