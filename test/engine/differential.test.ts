import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { bindata, run, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { deleteAll, entriesIn, liveObjects, restore, withoutHistory } from '../support/end-state.ts';
import { generatedReleases } from '../support/generated-edits.ts';
import { crd, readObjects } from '../support/manifests.ts';
import { payloadOf } from '../support/product.ts';
import { hasShared, SHARED } from '../support/shared.ts';
import { isPayloadWrite, siteOf, type Site } from '../support/site.ts';

const isSoak = process.env['BINDATA_SOAK'] === '1';
const SEED = Number(process.env['BINDATA_SEED'] ?? 1);
const PAIRS = Number(process.env['BINDATA_PAIRS'] ?? (isSoak ? Infinity : 2));
const [SHARD = 1, SHARDS = 1] = process.env['BINDATA_SHARD']?.split('/').map(Number) ?? [];

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});

async function wipe(site: Site, payload: string, ...others: string[]) {
  const isThere = await cluster.get(site.installationPath);
  const { code = 0, stderr = '' } = isThere ? await site.run('uninstall', basename(site.installationPath), '-y') : {};
  expect.soft(code, stderr).toBe(0);
  await deleteAll(cluster, [payload, ...others].flatMap(entriesIn).toReversed());
}

/** Of the objects of all the payloads. A CRD that has left is kept on purpose. */
async function stateAt(payload: string, other: string) {
  const wanted = entriesIn(payload).map(({ kind, name }) => `${kind} ${name}`);
  const objects = Object.entries(await liveObjects(cluster, other, payload));
  const compared = objects.filter(([name, { kind }]) => wanted.includes(name) || kind !== 'CustomResourceDefinition');
  return withoutHistory(Object.fromEntries(compared));
}

function expectSame(state: Record<string, any>, fresh: Record<string, any>, history: string) {
  for (const name of Object.keys({ ...state, ...fresh })) {
    expect.soft(state[name], `${name} after ${history}`).toEqual(fresh[name]);
  }
}

describe('generated edits', () => {
  const seeds = Array.from({ length: isSoak ? 10 : 1 }, (_item, n) => SEED + n);

  it.each(seeds)('end where a fresh install does, with the seed %i', async (seed) => {
    const site = siteOf(cluster, `edits-${seed}`);
    const [before, after] = generatedReleases(seed, isSoak ? 12 : 4);
    const a = await payloadOf(`edits-${seed}`, 'a', { all: { objects: before } });
    const b = await payloadOf(`edits-${seed}`, 'b', { all: { objects: after } });
    await site.apply(b);
    const freshB = await stateAt(b, a);
    await wipe(site, b);
    await site.apply(a);
    const freshA = await stateAt(a, b);

    await site.apply(b);
    expectSame(await stateAt(b, a), freshB, 'A, B');
    await restore(cluster, b);
    await site.apply(a);
    expectSame(await stateAt(a, b), freshA, 'B, restore, A');

    await restore(cluster, a);
    const templates = async () =>
      Object.values(await liveObjects(cluster, a)).flatMap(({ spec, metadata }) =>
        spec?.template ? [[metadata.name, metadata.uid, spec.template]] : [],
      );
    const restored = await templates();
    await site.apply(a);
    expect(await templates(), 'no Pod restarts').toEqual(restored);
    await site.apply(b);
    expectSame(await stateAt(b, a), freshB, 'A, restore, A, B');

    const writes = await site.writesFromNow();
    await site.apply(b);
    expect((await writes()).filter(isPayloadWrite)).toEqual([]);
    await wipe(site, b);
  });
});

describe.skipIf(!hasShared)('the pairs of a public catalog', () => {
  const archive = join(SHARED, 'corpus/catalog/community.tar.xz');

  /** Nothing answers here, so these would never be ready, or would refuse our own writes. No other host is called. */
  function needsItsOperator(payload: string) {
    return entriesIn(payload).some(({ kind, file }) => {
      if (kind === 'APIService') return true;
      if (kind === 'CustomResourceDefinition') return /^ {8}url: /m.test(readFileSync(join(payload, file), 'utf8'));
      const { webhooks = [] } = kind.endsWith('WebhookConfiguration') ? readObjects(join(payload, file))[0] : {};
      const isBuiltIn = (group: string) => /^(\*|[a-z]*|.*\.k8s\.io)$/.test(group);
      return webhooks.some(
        ({ clientConfig, failurePolicy, rules = [] }) =>
          clientConfig.url ?? (failurePolicy !== 'Ignore' && rules.some(({ apiGroups }) => apiGroups.some(isBuiltIn))),
      );
    });
  }

  async function generate(name: string, path: string, version: string) {
    const operators = [{ name: 'operator', source: { path: join(path, version) } }];
    const cwd = scratch({ 'bindata.yaml': JSON.stringify({ name, namespace: name, version, operators }) });
    const isUsable = (await bindata(['generate'], { cwd })).code === 0 && !needsItsOperator(join(cwd, 'bindata'));
    return isUsable ? join(cwd, 'bindata') : undefined;
  }

  /** Gives false if one of the two does not install here, or Kubernetes has no way from one to the other. */
  async function compare(name: string, path: string) {
    const [site, a, b] = [siteOf(cluster, name), await generate(name, path, 'old'), await generate(name, path, 'new')];
    if (!a || !b) return false;
    const apply = (payload: string) => site.run('apply', '--payload', payload, '--timeout', '45s');
    try {
      if ((await apply(b)).code !== 0) return false;
      const fresh = await stateAt(b, a);
      await wipe(site, b);
      if ((await apply(a)).code !== 0) return false;
      const planned = await site.run('plan', '--payload', b);
      if ((planned.stdout + planned.stderr).includes('its scope cannot change')) return false;
      const step = async (payload: string, history: string) => {
        const { code, stderr } = await site.run('apply', '--payload', payload, '--timeout', '2m');
        expect.soft(code, `${path} after ${history}: ${stderr}`).toBe(0);
      };
      await step(b, 'A, B');
      expectSame(await stateAt(b, a), fresh, `A, B of ${path}`);
      await step(a, 'A, B, A');
      await restore(cluster, a);
      await step(b, 'A, restore, B');
      expectSame(await stateAt(b, a), fresh, `A, restore, B of ${path}`);
      return true;
    } finally {
      await wipe(site, b, a);
    }
  }

  it('end where a fresh install does', { timeout: isSoak ? 0 : 240_000 }, async () => {
    const folder = scratch();
    expect((await run('tar', ['-xf', archive, '-C', folder])).code).toBe(0);
    // Some bundles count on the cluster for these kinds.
    for (const kind of ['ServiceMonitor', 'PrometheusRule']) {
      const name = `${kind.toLowerCase()}s.monitoring.coreos.com`;
      await cluster.apply({ ...crd(kind, { group: 'monitoring.coreos.com' }), metadata: { name } });
    }
    const only = process.env['BINDATA_ONLY']?.split(',');
    const pairs = (only ?? readdirSync(folder)).filter((name) => readdirSync(join(folder, name)).includes('old'));
    // Most of a pair's time goes into its CRDs.
    const all = pairs.filter((name) => isSoak || readdirSync(join(folder, name, 'new/manifests')).length <= 5);
    const order: string[] = fc.sample(fc.shuffledSubarray(all.toSorted(), { minLength: all.length }), {
      seed: SEED,
      numRuns: 1,
    })[0]!;
    let compared = 0;
    for (const [place, name] of order.entries()) {
      if (compared >= PAIRS) break;
      if (place % SHARDS !== SHARD - 1) continue;
      const installs = await compare(`pair-${place}`, join(folder, name));
      compared += Number(installs);
      if (isSoak) process.stdout.write(`${name}: ${installs ? 'compared' : 'does not install here'}\n`);
    }
    expect(compared).toBeGreaterThanOrEqual(Math.min(PAIRS, all.length / SHARDS / 2));
  });
});
