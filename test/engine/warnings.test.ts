import { beforeAll, expect, it } from 'vitest';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { deployment, payloadOf } from '../support/product.ts';
import { siteOf } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});

/** The server calls Endpoints deprecated in its answer to every request, reads too. */
const endpoints = { apiVersion: 'v1', kind: 'Endpoints', metadata: { name: 'old' } };
const productAt = (name: string, tag: string) =>
  payloadOf(name, tag, {
    api: { stage: 'core', objects: [deployment('api', { tag }), endpoints] },
    web: { stage: 'edge', objects: [deployment('web', { tag })] },
  });

async function restricted(name: string) {
  await cluster.kubectl(['create', 'namespace', name]);
  await cluster.kubectl(['label', 'namespace', name, 'pod-security.kubernetes.io/warn=restricted']);
  return siteOf(cluster, name);
}

const warningsOf = ({ stderr }: { stderr: string }) => stderr.split('\n').filter((line) => line.startsWith('warning:'));
const violation = (name: string) =>
  expect.stringMatching(
    new RegExp(`Deployment ${name}/(api|web): would violate PodSecurity "restricted:latest".*"Localhost"\\)$`),
  );

it('commands print the warnings of their writes once each, and plan those of its dry runs', async () => {
  const site = await restricted('told');
  const first = await productAt('told', '1');
  const applied = await site.apply(first, '--format', 'json');
  expect(JSON.parse(applied.stdout).result).toBe('ready');
  expect(warningsOf(applied).toSorted()).toEqual([
    violation('told'),
    'warning: Deployment told/web: the same warning as for Deployment told/api',
    expect.stringContaining('Endpoints told/old: v1 Endpoints is deprecated'),
  ]);
  expect(warningsOf(await site.apply(first))).toEqual([]);

  const planned = await site.run('plan', '--payload', await productAt('told', '2'), '--format', 'json');
  expect(JSON.parse(planned.stdout).targetVersion).toBe('2');
  expect(warningsOf(planned).filter((line) => line.includes('PodSecurity'))).toEqual([violation('told')]);
});

it('the controller logs each once and records an Event, however often it repairs the object', async () => {
  const site = await restricted('logged');
  const controller = await site.deploy(await productAt('logged', '1'));
  await site.untilReady('1');
  await site.kubectl('set', 'image', 'deployment/api', 'manager=registry.example.com/api:edited');
  const events = async () =>
    (await cluster.get('/api/v1/namespaces/default/events')).items.filter(
      (event: any) => event.involvedObject.name === 'logged',
    );
  await expect.poll(events).toContainEqual(expect.objectContaining({ reason: 'Repaired' }));

  const recorded = (await events()).filter(({ reason }: any) => reason === 'ServerWarning');
  expect(recorded.map(({ type, message }: any) => `${type} ${message}`).toSorted()).toEqual([
    violation('logged'),
    'Warning Deployment logged/web: the same warning as for Deployment logged/api',
    expect.stringContaining('Endpoints is deprecated'),
  ]);
  await site.stopController();
  const lines = controller.output.stdout.split('\n').filter((line) => line.includes('PodSecurity'));
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ level: 'warn', msg: violation('logged') }]);
  expect(controller.output.stderr).toBe('');
});
