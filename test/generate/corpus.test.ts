import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { podSpecOf, secretsUsedBy } from '../../core/kube/pods.ts';
import { bindata, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { contentsOf } from '../support/folder.ts';
import { crd, generated, generateIn, readObjects, yaml } from '../support/manifests.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';

const sourcesIn = (...folders) =>
  hasShared
    ? folders.flatMap((folder) => readdirSync(join(SHARED, 'corpus', folder)).map((name) => `${folder}/${name}`))
    : [];
const fromCorpus = (source) => generated({ operator: { source: { path: join(SHARED, 'corpus', source) } } });
const TOO_OLD = 'olm/keda-1.4.1';

describe.skipIf(!hasShared)('real operators', () => {
  let cluster: TestCluster;

  beforeAll(async () => {
    cluster = await startCluster();
    // Some bundles count on the cluster for these kinds, and generate warns of it.
    for (const kind of ['ServiceMonitor', 'PrometheusRule']) {
      const name = `${kind.toLowerCase()}s.monitoring.coreos.com`;
      await cluster.apply({ ...crd(kind, { group: 'monitoring.coreos.com' }), metadata: { name } });
      await cluster.kubectl(['wait', '--for=condition=Established', `crd/${name}`]);
    }
  });

  // A dry run validates in full, and keeps one operator's webhooks out of the next one's way.
  it.each(sourcesIn('olm', 'plain', 'kustomize').filter((source) => source !== TOO_OLD))(
    '%s is accepted by the API server',
    async (source) => {
      const { all, objects, output } = await fromCorpus(source);
      await cluster.apply(all('Namespace'));
      const files = ['crds', 'rbac', 'operators'].filter((name) => readdirSync(output).includes(name));
      const flags = ['--server-side', '--dry-run=server', '--output=name', '--recursive'];
      const accepted = await cluster.kubectl([
        'apply',
        ...flags,
        ...files.map((name) => `--filename=${join(output, name)}`),
      ]);
      expect(accepted.trim().split('\n')).toHaveLength(objects.length);
    },
  );

  it(`${TOO_OLD} is refused for its v1beta1 CRDs`, async () => {
    await expect(fromCorpus(TOO_OLD)).rejects.toThrow(/crd.yaml:1: .* uses apiextensions.k8s.io\/v1beta1/);
  });

  describe('the 21 of OpenStack', () => {
    const config = join(SHARED, 'configs/openstack-new.yaml');
    let payload;

    beforeAll(async () => {
      const folder = scratch();
      payload = await generateIn(folder, { config, output: join(folder, 'out') });
    });

    it('have their 106 CRDs unchanged, 21 Deployments, and webhooks for three', () => {
      const sources = sourcesIn('openstack/new').flatMap((source) => {
        const folder = join(SHARED, 'corpus', source, 'manifests');
        return readdirSync(folder).flatMap((file) => readObjects(join(folder, file)));
      });
      const specs = (objects) =>
        Object.fromEntries(
          objects
            .filter(({ kind }) => kind === 'CustomResourceDefinition')
            .map(({ metadata, spec }) => [metadata.name, yaml(spec)]),
        );
      expect(specs(payload.objects)).toEqual(specs(sources));
      expect([
        payload.all('CustomResourceDefinition').length,
        payload.all('Deployment').length,
        payload.messages,
      ]).toEqual([106, 21, [expect.stringContaining('replace_me')]]);
      const hooked = payload.index.objects.filter(({ phase }) => phase === 'webhooks').map(({ operator }) => operator);
      expect([...new Set(hooked)]).toEqual(['infra-operator', 'openstack-baremetal-operator', 'openstack-operator']);
    });

    it('give the same bytes on another run, with an empty cache or a full one', SOAK_ONLY, async () => {
      const cwd = scratch();
      for (const output of ['cold', 'warm']) {
        await bindata(['generate', '--config', config, '--output', output, '--cache-dir', 'cache'], { cwd });
        expect(contentsOf(join(cwd, output))).toEqual(contentsOf(payload.output));
      }
    });

    it('install with kubectl apply -k, and every Secret that a Pod mounts comes to exist', SOAK_ONLY, async () => {
      await cluster.kubectl(['apply', '--server-side', '--kustomize', payload.output]);
      const used = payload.objects.flatMap((one) => secretsUsedBy(podSpecOf(one)).map(({ name }) => name));
      expect(used).toHaveLength(4);
      const secrets = async () =>
        (await cluster.get('/api/v1/namespaces/openstack-operators/secrets')).items.map(
          ({ metadata }) => metadata.name,
        );
      await expect.poll(secrets).toEqual([...used, `${payload.index.name}-serving-ca`].map(String).toSorted());
      await cluster.kubectl([
        'wait',
        '--for=condition=Available',
        '--namespace=openstack-operators',
        '--all',
        '--timeout=90s',
        'deployments',
      ]);
    });
  });
});
