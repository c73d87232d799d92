import { describe, expect, it } from 'vitest';
import { secretsUsedBy } from '../../core/kube/pods.ts';
import { startCluster } from '../support/cluster.ts';
import { openstackPayload } from '../support/openstack.ts';
import { hasShared, SOAK_ONLY } from '../support/shared.ts';
import { isPayloadWrite, siteOf } from '../support/site.ts';

describe.skipIf(!hasShared)('installing the OpenStack payload', () => {
  it(
    'reaches Ready through apply, with every mounted Secret in place and nothing left to write',
    SOAK_ONLY,
    async () => {
      const [cluster, payload] = await Promise.all([startCluster(), openstackPayload('new')]);
      const site = siteOf(cluster, 'openstack', 'openstack-operators');
      expect((await site.apply(payload)).stdout).toContain('Version 2.0.0 is ready');
      const pods = (await site.get('pods')).items;
      const mounted = pods.flatMap((pod: any) => secretsUsedBy(pod.spec).map(({ name }) => name));
      expect([pods.length, mounted.length]).toEqual([21, 4]);
      expect((await site.get('secrets')).items.map(({ metadata }: any) => metadata.name)).toEqual(
        expect.arrayContaining(mounted),
      );

      const writes = await site.writesFromNow();
      await site.apply(payload);
      expect((await writes()).filter(isPayloadWrite)).toEqual([]);
      await cluster.stop();
    },
  );

  it('reaches Ready under a controller that may write no RBAC', SOAK_ONLY, async () => {
    const [cluster, payload] = await Promise.all([startCluster(), openstackPayload('new', 'preinstalled')]);
    const site = siteOf(cluster, 'openstack', 'openstack-operators');
    await site.deploy(payload);
    await site.untilReady('2.0.0');
    expect((await site.status()).operators.map(({ state }: any) => state)).toEqual(Array(21).fill('Complete'));
    const rights = await site.kubectl(
      'auth',
      'can-i',
      '--list',
      '--as',
      'system:serviceaccount:openstack-operators:openstack-bindata',
    );
    expect(rights).toContain('deployments.apps');
    expect(rights).not.toContain('rbac.authorization.k8s.io');
    await cluster.stop();
  });
});
