import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { conventionalResource } from '../../core/kube/kinds.ts';
import { mapLimited } from '../../core/lists.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { bindata, run, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { entriesIn, withoutHistory } from '../support/end-state.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';
import { isPayloadWrite, siteOf } from '../support/site.ts';
import { startUpstreamStandIns } from '../support/upstream-charts.ts';

function configOf(release: 'old' | 'new'): any {
  const text = readFileSync(join(SHARED, `configs/charts-${release}.yaml`), 'utf8');
  return parseYaml(text.replaceAll('../corpus', join(SHARED, 'corpus')), release)[0]!.value;
}

async function payloadOf(release: 'old' | 'new') {
  const config = { ...configOf(release), defaults: { hooks: 'run' } };
  config.operators[0].generatedSecrets = ['kps-grafana'];
  const cwd = scratch({ 'bindata.yaml': JSON.stringify(config) });
  for (const flags of [[], ['--check']]) {
    const { code, stderr } = await bindata(['generate', ...flags], { cwd });
    expect([code, /different output|hooks are left out/.test(stderr)], stderr).toEqual([0, false]);
  }
  return join(cwd, 'bindata');
}

/** What either installer adds, and what the chart makes up. */
const INSTALLERS =
  /^(ownerReferences|(bindata\.dev|meta\.helm\.sh|argocd\.argoproj\.io|kustomize\.toolkit\.fluxcd\.io)\/.*|helm\.sh\/resource-policy|app\.kubernetes\.io\/managed-by)$/;
const MADE_UP = /^(admin-password|checksum\/secret)$/;

function comparable(objects: Record<string, any>) {
  const reviver = (key: string, value: any) => {
    const isEmptied = ['labels', 'annotations'].includes(key) && Object.keys(value ?? {}).length === 0;
    if (INSTALLERS.test(key) || isEmptied) return undefined;
    return MADE_UP.test(key) ? `${value.length} characters` : value;
  };
  return JSON.parse(JSON.stringify(withoutHistory(objects)), reviver);
}

/** The server ignores the namespace of an object that has none, so each is looked for both ways. */
async function stateOf(cluster: TestCluster, refs: any[]) {
  const found = await mapLimited(refs, 4, async ({ apiVersion, kind, namespace, name }) => {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const path = `${conventionalResource({ apiVersion, kind })}/${name}`;
    const object =
      (await cluster.get(`${root}/namespaces/${namespace}/${path}`)) ?? (await cluster.get(`${root}/${path}`));
    return [`${kind} ${object.metadata.namespace ?? ''}/${name}`, object];
  });
  return comparable(Object.fromEntries(found));
}

async function stateAfterHelm() {
  const cluster = await startCluster({ certManager: false });
  const standIns = startUpstreamStandIns(cluster);
  const env = { KUBECONFIG: cluster.kubeconfig, HOME: scratch() };
  const refs: any[] = [];
  for (const { name, namespace, source } of configOf('old').operators) {
    const installed = await run('helm', ['install', name, source.chart, '-n', namespace, '--create-namespace'], {
      env,
    });
    expect(installed.code, installed.stderr).toBe(0);
    const { stdout } = await run('helm', ['get', 'manifest', name, '-n', namespace], { env });
    const objects = parseYaml(stdout, name, () => {}).map(({ value }): any => value);
    refs.push(...objects.map(({ apiVersion, kind, metadata }) => ({ apiVersion, kind, namespace, ...metadata })));
  }
  await cluster.kubectl([
    'wait',
    '--for=condition=Available',
    '--timeout=5m',
    'deployments',
    '--all',
    '--all-namespaces',
  ]);
  await cluster.kubectl(['wait', '--for=condition=Available', '--timeout=5m', 'apiservices', '--all']);
  const crds = (await cluster.kubectl(['get', 'crds', '-o', 'name'])).match(/(?<=\/).+/g)!;
  const state = await stateOf(cluster, [
    ...refs,
    ...crds.map((name) => ({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name })),
  ]);
  await standIns.stop();
  await cluster.stop();
  return { state, hookRuns: standIns.hookRuns };
}

function expectSame(ours: Record<string, any>, theirs: Record<string, any>) {
  expect.soft(Object.keys(ours).toSorted()).toEqual(Object.keys(theirs).toSorted());
  for (const name of Object.keys(ours)) expect.soft(ours[name], name).toEqual(theirs[name]);
}

// The stand-in for the aggregated API has to listen on port 443.
describe.skipIf(!hasShared || process.getuid?.() !== 0)('a product of four upstream charts', () => {
  it('installs as Helm would, updates and rolls back', { ...SOAK_ONLY, timeout: 1_800_000 }, async () => {
    const [old, next] = [await payloadOf('old'), await payloadOf('new')];
    const cluster = await startCluster({ certManager: false });
    const standIns = startUpstreamStandIns(cluster);
    const site = siteOf(cluster, 'charts', 'charts-system');
    const objects = entriesIn(old).filter(({ hook }) => !hook);
    const password = async () =>
      (await cluster.get('/api/v1/namespaces/monitoring/secrets/kps-grafana')).data['admin-password'];
    const untilReady = (version: string) =>
      expect
        .poll(() => site.condition('Ready'), { timeout: 300_000, interval: 1000 })
        .toMatchObject({ message: `Version ${version} is ready` });

    await site.deploy(old);
    await untilReady('1.0.0');
    const [installed, hooks] = [await stateOf(cluster, objects), [...standIns.hookRuns]];
    const made = await password();

    await site.deploy(next);
    await untilReady('2.0.0');
    expect(standIns.hookRuns).toEqual([...hooks, ...hooks]);
    expect((await cluster.get('/apis/batch/v1/jobs')).items).toEqual([]);

    await site.set({ targetVersion: '1.0.0' });
    await untilReady('1.0.0');
    expect([standIns.hookRuns.length, await password()]).toEqual([2 * hooks.length, made]);
    expectSame(await stateOf(cluster, objects), installed);

    await site.stopController();
    const writes = await site.writesFromNow();
    await site.apply(next);
    expect((await writes()).filter(isPayloadWrite)).toEqual([]);
    await standIns.stop();
    await cluster.stop();

    const helms = await stateAfterHelm();
    expect(hooks).toEqual(helms.hookRuns);
    expectSame(installed, helms.state);
  });
});
