import { setTimeout as delay } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { mapLimited } from '../../core/lists.ts';
import { holdUpdates } from '../support/admission.ts';
import { PROGRAM, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { convertWith } from '../support/conversion.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { deployment, payloadOf, SIZE_AND_COLOUR, widgetCrd } from '../support/product.ts';
import { sampled, SOAK_ONLY } from '../support/shared.ts';
import { siteOf } from '../support/site.ts';
import { widgetsOf } from '../support/widgets.ts';

const SIZE = { size: SIZE_AND_COLOUR.size };
const COUNT = { count: SIZE_AND_COLOUR.size };

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

/** Installs version 1, which has Widgets in v1. `next` gives version 2. */
async function installed(name: string, versions = ['v1']) {
  const site = siteOf(cluster, name);
  const release = (tag: string, crd: object) =>
    payloadOf(name, tag, { db: { objects: [deployment('db', { tag }), crd] } });
  await site.apply(await release('1', widgetCrd(name, SIZE_AND_COLOUR, versions)));
  const next = (fields: object, served: string[]) => release('2', widgetCrd(name, fields, served));
  return { site, widgets: widgetsOf(cluster, name), next };
}

describe('a storage migration', () => {
  it(
    'shows progress, leaves room for repairs and a suspension, and resumes after a kill and an expired list',
    SOAK_ONLY,
    async () => {
      const { site, widgets, next } = await installed('slow');
      await widgets.create(400);
      let isSlow = true;
      await holdUpdates(cluster, widgets.path(0), () => (isSlow ? delay(1000) : undefined));
      const [payload, writes] = [await next(SIZE_AND_COLOUR, ['v2']), await site.writesFromNow()];
      const rewrites = async () => (await writes()).filter(({ resource }) => resource === 'widgets');
      const controller = await site.deploy(payload, '--lease-duration', '5s');
      const message = expect.stringMatching(/^db: rewriting each Widget to v2: [1-9]\d* of 400 done$/);
      await site.until('Reconciling', { status: 'True', message });

      await site.kubectl('delete', 'deployment', 'db');
      await expect.poll(() => site.tags('db')).toEqual(['1']);

      await site.set({ suspend: true });
      await site.until('Paused', { reason: 'Suspended' });
      const made = (await rewrites()).length;
      expect(made).toBeLessThan(400);
      controller.child.kill('SIGKILL');
      await widgets.compact();
      await site.startController(payload, ['--lease-duration', '5s']);
      await site.set({ secretRollout: 'Manual' });
      await site.until('Paused', { reason: 'Suspended' });
      expect(await rewrites()).toHaveLength(made);

      isSlow = false;
      await site.set({ suspend: false });
      await site.untilReady('2');
      expect(await rewrites(), 'each once in each round').toHaveLength(800);
      expect([await widgets.storedVersions(), await site.tags('db')]).toEqual([['v2'], ['2']]);
    },
  );

  it.each(
    sampled(1, [
      ['stored', ['v1']],
      ['served', ['v1', 'v2']],
    ]),
  )('ends under its own role while a client writes through the %s version that goes', async (name, versions) => {
    const { site, widgets, next } = await installed(name, versions);
    await widgets.create(100);
    const editing = widgets.editThroughV1(100);
    const controller = await site.deploy(await next(SIZE_AND_COLOUR, ['v2']));
    const accepted = await editing;
    await site.untilReady('2');

    const stored = await widgets.list('v2');
    expect(stored.map(({ spec }) => spec)).toEqual(
      Array.from({ length: 100 }, (_, size) => ({ size, colour: accepted.get(widgets.nameOf(size)) })),
    );
    const answers = await mapLimited(stored, 4, ({ metadata }) => widgets.serverSideApply(metadata.name, 'v2'));
    expect([new Set(answers), await widgets.storedVersions()]).toEqual([new Set([200]), ['v2']]);
    expect(controller.output.stdout).not.toContain('forbidden');
  });

  it('names a resource that admission refuses, and goes on once that is allowed', SOAK_ONLY, async () => {
    const { site, widgets, next } = await installed('denied');
    await widgets.create(3);
    let refused: string | undefined = widgets.nameOf(1);
    await holdUpdates(cluster, widgets.path(0), ({ metadata }) => (metadata.name === refused ? 'frozen' : undefined));
    const payload = await next(SIZE_AND_COLOUR, ['v2']);
    const { code, stderr } = await site.run('apply', '--payload', payload);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Widget default\/w00001: .*frozen/)]);
    expect((await widgets.crd()).status.storedVersions).toEqual(['v1', 'v2']);

    refused = undefined;
    await site.apply(payload, '--no-wait');
    expect([await widgets.storedVersions(), await site.tags('db')]).toEqual([['v2'], ['2']]);
  });

  it.each([404, 409])('does not take a refusal with the code %i for a rewrite', SOAK_ONLY, async (code) => {
    const { site, widgets, next } = await installed(`code-${code}`);
    await widgets.create(1);
    let refusals = 2;
    await holdUpdates(cluster, widgets.path(0), () => (refusals-- > 0 ? 'no such Secret' : undefined), undefined, code);
    const { stderr } = await site.apply(await next(SIZE_AND_COLOUR, ['v2']));
    expect(stderr).toMatch(/Widget default\/w00000: .*no such Secret/);
    expect(await widgets.storedVersions()).toEqual(['v2']);
  });

  it('waits for a slow write that began before the switch', SOAK_ONLY, async () => {
    const { site, widgets, next } = await installed('behind', ['v2', 'v1']);
    await widgets.create(1);
    const payload = await next(SIZE_AND_COLOUR, ['v2']);
    let isHeld = false;
    await holdUpdates(cluster, widgets.path(0), async (_, { oldObject, object }) => {
      if (oldObject.spec.colour === object.spec.colour) return;
      isHeld = true;
      while ((await widgets.crd()).metadata.generation === 1) await delay(10);
      await delay(1500);
    });
    const writing = cluster.patch(widgets.path(0), { spec: { colour: 'late' } });
    await expect.poll(() => isHeld).toBe(true);
    await Promise.all([site.apply(payload), writing]);
    expect(await widgets.storedVersions()).toEqual(['v2']);
    expect(await widgets.list('v2')).toMatchObject([{ spec: { size: 0, colour: 'late' } }]);
  });

  it('ends in a storage version that is not served', SOAK_ONLY, async () => {
    const { site, widgets } = await installed('hidden');
    await widgets.create(1);
    const crd = widgetCrd('hidden', SIZE_AND_COLOUR, ['v3', 'v2']);
    crd.spec.versions[1]!.served = false;
    await site.apply(await payloadOf('hidden', '2', { db: { objects: [crd] } }));
    expect([await widgets.storedVersions(), await widgets.serverSideApply(widgets.nameOf(0), 'v3')]).toEqual([
      ['v2'],
      200,
    ]);
  });

  it('converts by a webhook that goes with the old version, and never serves that version without it', async () => {
    const [site, widgets] = [siteOf(cluster, 'shape'), widgetsOf(cluster, 'shape')];
    const conversion = await convertWith((spec, apiVersion) => ({
      [apiVersion.endsWith('/v1') ? 'size' : 'count']: spec.size ?? spec.count,
    }));
    const [both, last] = [widgetCrd('shape', SIZE, ['v1'], { conversion }), widgetCrd('shape', COUNT, ['v2'])];
    both.spec.versions.push({ ...last.spec.versions[0]!, storage: false });
    await site.apply(await payloadOf('shape', '1', { db: { objects: [both] } }));
    await widgets.create(2);
    const states: string[] = [];
    await holdUpdates(cluster, widgets.crdPath, ({ spec }) => {
      const served = spec.versions.flatMap((version: any) => (version.served ? version.name : []));
      states.push(`${spec.conversion.strategy} ${served}`);
    });
    await site.apply(await payloadOf('shape', '2', { db: { objects: [last] } }));
    expect((await widgets.list('v2')).map(({ spec }) => spec)).toEqual([{ count: 0 }, { count: 1 }]);
    expect([...new Set(states)]).toEqual(['Webhook v1,v2', 'None v2']);
  });

  it('clears managedFields on a later try if that fails after the version has gone', SOAK_ONLY, async () => {
    const { site, widgets, next } = await installed('after', ['v1', 'v2']);
    await widgets.create(1);
    let state = 'before';
    await holdUpdates(cluster, widgets.crdPath, async () => {
      if (state !== 'before') return;
      await cluster.patch(widgets.path(0), { spec: { colour: 'late' } });
      state = 'refusing';
    });
    await holdUpdates(cluster, widgets.path(0), () => (state === 'refusing' ? 'frozen' : undefined));
    const payload = await next(SIZE_AND_COLOUR, ['v2']);
    expect(await site.run('apply', '--payload', payload)).toMatchObject({ code: 1 });
    expect(await widgets.serverSideApply(widgets.nameOf(0), 'v2')).toBe(500);

    state = 'allowing';
    await site.apply(payload);
    expect(await widgets.serverSideApply(widgets.nameOf(0), 'v2')).toBe(200);
  });
});

describe('a value that is written after the last check', () => {
  async function expectKept({ site, widgets }: Awaited<ReturnType<typeof installed>>, payload: string) {
    const { code, stderr } = await site.run('apply', '--payload', payload);
    expect([code, stderr]).toEqual([1, expect.stringContaining('spec.colour would be dropped')]);
    expect(await site.condition('Stalled')).toMatchObject({ status: 'True', reason: 'DataLoss' });
    await expect.poll(async () => (await cluster.get(widgets.path(0)))?.spec).toEqual({ size: 0, colour: 'late' });
    expect(await site.tags('db')).toEqual(['1']);
  }

  it.each(
    sampled(1, [
      ['plain', 'the CRD is written', ['v1'], 1],
      ['added', 'a new storage version is added', ['v1', 'v2'], 1],
      ['switch', 'a migration begins', ['v2'], 1],
      ['end', 'a migration ends', ['v2'], 2],
    ]),
  )('stays (%s) if it comes just as %s', async (name, _, versions, generation) => {
    const product = await installed(name);
    const { site, widgets, next } = product;
    await widgets.create(1);
    let isDue = true;
    await holdUpdates(cluster, widgets.crdPath, async ({ metadata }, { oldObject }) => {
      if (!isDue || oldObject.metadata.generation !== generation || metadata.generation === generation) return;
      isDue = false;
      await cluster.patch(widgets.path(0), { spec: { colour: 'late' } });
    });
    const payload = await next(SIZE, versions);
    await expectKept(product, payload);

    await cluster.patch(widgets.path(0), { spec: { colour: null } });
    await site.apply(payload);
    expect((await widgets.crd()).spec.versions).toEqual(widgetCrd(name, SIZE, versions).spec.versions);
  });

  it('stays if the command is interrupted at that very moment', SOAK_ONLY, async () => {
    const { site, widgets, next } = await installed('stopped');
    await widgets.create(1);
    await holdUpdates(cluster, widgets.crdPath, async ({ metadata }) => {
      if (metadata.generation !== 2) return;
      await cluster.patch(widgets.path(0), { spec: { colour: 'late' } });
      command.child.kill('SIGINT');
      // A slow server: the write outlasts the second in which a signal otherwise ends the command.
      await Promise.race([command.done, delay(1500)]);
    });
    const args = [PROGRAM, 'apply', '--payload', await next(SIZE, ['v1']), '--kubeconfig', cluster.kubeconfig];
    const command = start(process.execPath, args);
    expect(await command.done).toMatchObject({ code: 1, stderr: expect.stringContaining('interrupted') });
    expect([(await widgets.crd()).metadata.generation, await site.tags('db')]).toEqual([3, ['1']]);
    await expect.poll(async () => (await cluster.get(widgets.path(0))).spec.colour).toBe('late');
  });

  it('stays if its request began before the CRD was written and ends afterwards', SOAK_ONLY, async () => {
    const product = await installed('flight');
    const { widgets, next } = product;
    await widgets.create(1);
    const payload = await next(SIZE, ['v1']);
    let isHeld = false;
    await holdUpdates(cluster, widgets.path(0), async () => {
      isHeld = true;
      while ((await widgets.crd()).metadata.generation === 1) await delay(10);
    });
    const writing = cluster.patch(widgets.path(0), { spec: { colour: 'late' } });
    await expect.poll(() => isHeld).toBe(true);
    await expectKept(product, payload);
    expect((await writing).spec.colour).toBe('late');
  });
});

it('reads large resources in pages that are bounded by bytes, and misses none', SOAK_ONLY, async () => {
  const { site, widgets, next } = await installed('large');
  // The small ones let the pages grow before the large ones come.
  await widgets.create(60, (size) => (size < 20 ? { size } : { size, colour: 'x'.repeat(500_000) }));
  const proxy = await startFaultProxy(cluster.kubeconfig);
  const { stdout } = await site.run('plan', '--payload', await next(SIZE, ['v1']), '--kubeconfig', proxy.kubeconfig);
  expect(stdout).toContain('spec.colour would be dropped in 40 stored resources');
  const limits = proxy.requests.filter(({ path }) => path.endsWith('/widgets')).map(({ query }) => query.get('limit'));
  expect(limits.slice(0, 4)).toEqual(['16', '500', '63', '8']);
});
