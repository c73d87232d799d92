import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { pluralsIn } from '../../core/install/permissions.ts';
import { isBuiltIn } from '../../core/kube/kinds.ts';
import { mapLimited } from '../../core/lists.ts';
import { generate } from '../../generator/generate.ts';
import { run, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { project } from '../support/manifests.ts';
import { hasShared, SHARED } from '../support/shared.ts';

const SAMPLE = 8;
const AS_INIT_WRITES = { operatorConditionName: 'auto', aggregatedRoles: true, authDelegation: true };

/** A dry run validates in full, and keeps one operator's webhooks and CRDs out of the next one's way. */
async function refusalsOf(cluster: TestCluster, path: string): Promise<string[]> {
  const folder = project({ operator: { source: { path }, ...AS_INIT_WRITES } });
  const { index, output } = await generate({ config: join(folder, 'bindata.yaml'), cacheDir: join(folder, '.cache') });
  const pluralOf = pluralsIn({ index, files: new Map() });
  const send = async (entry, query) => {
    const { apiVersion, namespace, name, file } = entry;
    const scope = `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}`;
    const url = `${scope}/${pluralOf(entry)}/${encodeURIComponent(name)}?fieldManager=test&force=true${query}`;
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    const { status, body }: any = await cluster.request(
      'PATCH',
      url,
      readFileSync(join(output, file), 'utf8'),
      headers,
    );
    // Monitoring and console objects are for clusters that have their CRDs.
    const isForOtherClusters = status === 404 && !isBuiltIn(entry) && !apiVersion.startsWith('cert-manager.io/');
    return status < 300 || isForOtherClusters ? [] : [`${file}: ${body.message ?? body}`];
  };
  const usesOwnKind = ({ defines, name }) =>
    defines &&
    index.objects.some(({ kind, apiVersion }) => kind === defines && name.endsWith(`.${apiVersion.split('/')[0]}`));
  const needed = index.objects.filter((entry) => entry.kind === 'Namespace' || usesOwnKind(entry));
  const refusals = await mapLimited(needed, 1, (entry) => send(entry, ''));
  for (const { name } of needed.filter(usesOwnKind)) {
    await cluster.kubectl(['wait', '--for=condition=Established', `crd/${name}`]);
  }
  return [...refusals, ...(await mapLimited(index.objects, 2, (entry) => send(entry, '&dryRun=All')))].flat();
}

it.skipIf(!hasShared)(
  'the API server accepts the newest bundles of a public catalog',
  { timeout: 1_200_000 },
  async () => {
    const catalog = scratch();
    const archive = join(SHARED, 'corpus/catalog/community.tar.xz');
    const [cluster] = await Promise.all([
      startCluster(),
      run('tar', ['-xf', archive, '-C', catalog, '--exclude=*/old']),
    ]);
    const all = readdirSync(catalog).toSorted();
    const seed = Number(process.env.BINDATA_SEED ?? 1);
    const [sample] = fc.sample(fc.shuffledSubarray(all, { minLength: SAMPLE, maxLength: SAMPLE }), {
      seed,
      numRuns: 1,
    });
    expect(all).toHaveLength(333);

    const names = process.env.BINDATA_SOAK ? all : sample;
    const outcomes = await mapLimited(names, 2, async (name) => {
      const refusals = await refusalsOf(cluster, join(catalog, name, 'new')).catch((error) => [error.message]);
      return refusals.length > 0 ? [[name, refusals.join('\n')]] : [];
    });
    expect(Object.fromEntries(outcomes.flat())).toEqual({});
  },
);
