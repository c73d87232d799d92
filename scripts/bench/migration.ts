import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '../../core/json/json.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { grouped, mapLimited } from '../../core/lists.ts';
import { pollUntil } from '../../io/retry.ts';
import { Api } from '../cluster/api.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { pathOf, settle } from './install.ts';
import { bindata, costOf, seconds, withCluster, type Cost } from './measure.ts';
import type { Scenario } from './scenario.ts';

const NAMES = Array.from({ length: 20_000 }, (_, number) => `w${number}`);
const AT_ONCE = 16;
const CRD_NAME = 'widgets.example.com';

const widgetsIn = (version: string): string => `/apis/example.com/${version}/namespaces/default/widgets`;

/** The last version is the stored one. */
function crdWith(...names: string[]): JsonObject {
  const spec = { type: 'object', properties: { size: { type: 'integer' } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const versions = names.map((name) => ({ name, served: true, storage: name === names.at(-1), schema }));
  const identity = { group: 'example.com', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' } };
  return { ...CRD, metadata: { name: CRD_NAME }, spec: { ...identity, versions } };
}

/** The arguments that apply a release whose CRD has only this version. */
async function release({ folder, kubeconfig }: Cluster, version: string): Promise<string[]> {
  const project = join(folder, version);
  const config = { name: 'widgets', version, operators: [{ name: 'widgets', source: { path: 'crd.json' } }] };
  mkdirSync(project);
  writeFileSync(join(project, 'crd.json'), JSON.stringify(crdWith(version)));
  writeFileSync(join(project, 'bindata.yaml'), JSON.stringify(config));
  await bindata(['generate', '--config', join(project, 'bindata.yaml')]);
  return ['apply', '--payload', join(project, 'bindata'), '--kubeconfig', kubeconfig];
}

function withWidgets<T>(work: (cluster: Cluster, api: Api) => Promise<T>): Promise<T> {
  return withCluster(async (cluster) => {
    const api = new Api(cluster.access, 'user');
    await bindata(await release(cluster, 'v1'));
    await mapLimited(NAMES, AT_ONCE, (name) =>
      api.send('POST', widgetsIn('v1'), {
        apiVersion: 'example.com/v1',
        kind: 'Widget',
        metadata: { name },
        spec: { size: 1 },
      }),
    );
    await settle(cluster);
    return work(cluster, api);
  });
}

/** The least that any migration must do: one empty patch for each resource, once the server stores in the new version. */
async function bareRewrites(cluster: Cluster, api: Api): Promise<number> {
  await cluster.patch(pathOf({ ...CRD, name: CRD_NAME }), crdWith('v1', 'v2'));
  await pollUntil(() => api.get(`${widgetsIn('v2')}/w0`), { firstMs: 100, mostMs: 100 });
  return seconds(() => mapLimited(NAMES, AT_ONCE, (name) => api.send('PATCH', `${widgetsIn('v2')}/${name}`, {})));
}

export const migration: Scenario = async () => {
  const ours: Cost = await withWidgets(async (cluster) => costOf(await release(cluster, 'v2')));
  const peer = { name: 'floor: one bare rewrite of each', value: await withWidgets(bareRewrites) };
  const work = `storage migration, ${grouped(NAMES.length)} resources`;
  return [
    { work, unit: 's', ours: ours.seconds, peer },
    { work: `${work}, peak memory`, unit: 'MB', ours: ours.megabytes },
  ];
};
