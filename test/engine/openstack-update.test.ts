import { beforeAll, describe, expect, it } from 'vitest';
import { stageCondition } from '../../core/names.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { openstackPayload } from '../support/openstack.ts';
import { hasShared, SOAK_ONLY } from '../support/shared.ts';
import { CRDS, GATE, isPayloadWrite, siteOf, WEBHOOKS, type Site } from '../support/site.ts';

const STAGES = ['ovn', 'infra', 'mariadb', 'keystone', 'services', 'dataplane', 'controlplane'];
const PLACEMENT = '/apis/placement.openstack.org/v1beta1/namespaces/default/placementapis';
const HEAT = '/apis/heat.openstack.org/v1beta1/namespaces/default/heatengines';
const LAST_OPERATOR = 'openstack-operator-controller-manager';

/** Each test goes on from where the one before left the cluster. */
describe.skipIf(!hasShared)(
  'OpenStack from one release to the next, under the generated ServiceAccount',
  SOAK_ONLY,
  () => {
    let cluster: TestCluster;
    let site: Site;
    let older: string;
    let newer: string;
    let placementUids: () => Promise<string[]>;
    let uidsBefore: string[];

    beforeAll(async () => {
      [cluster, older, newer] = await Promise.all([startCluster(), openstackPayload('old'), openstackPayload('new')]);
      site = siteOf(cluster, 'openstack', 'openstack-operators');
      const paths = [`${CRDS}/placementapis.placement.openstack.org`, `${PLACEMENT}/main`];
      placementUids = () => Promise.all(paths.map(async (path) => (await cluster.get(path)).metadata.uid));
    });

    const templates = async () =>
      Object.fromEntries(
        (await site.get('deployments')).items.map((item: any) => [item.metadata.name, item.spec.template]),
      );

    it('installs, and restores an edited Deployment, an edited CRD and a deleted Role without losing the CA', async () => {
      await site.deploy(older);
      await site.untilReady('1.0.0');
      const before = await templates();
      const crd = `${CRDS}/keystoneapis.keystone.openstack.org`;
      const { spec } = await cluster.get(crd);
      const [role] = (await site.get('roles')).items;
      const webhook = `${WEBHOOKS}/infra-operator-validating`;
      const { webhooks, metadata } = await cluster.get(webhook);

      await site.kubectl('set', 'env', `deployment/${LAST_OPERATOR}`, 'DEBUG=1');
      const editCrd = [
        { op: 'add', path: '/spec/names/shortNames', value: ['extra'] },
        { op: 'remove', path: '/spec/versions/0/schema/openAPIV3Schema/properties/status' },
      ];
      await site.kubectl(
        'patch',
        'crd',
        'keystoneapis.keystone.openstack.org',
        '--type=json',
        '-p',
        JSON.stringify(editCrd),
      );
      const editWebhook = [{ op: 'replace', path: '/webhooks/0/failurePolicy', value: 'Ignore' }];
      await site.kubectl(
        'patch',
        'validatingwebhookconfiguration',
        metadata.name,
        '--type=json',
        '-p',
        JSON.stringify(editWebhook),
      );
      await site.kubectl('delete', 'role', role.metadata.name);
      await expect.poll(templates).toEqual(before);
      await expect.poll(async () => (await cluster.get(crd)).spec).toEqual(spec);
      await expect.poll(async () => (await site.get('roles', role.metadata.name))?.rules).toEqual(role.rules);
      await expect.poll(async () => (await cluster.get(webhook)).webhooks).toEqual(webhooks);

      // A watch from the old version replays every state that the configuration has been in since.
      const query = `watch=1&timeoutSeconds=1&resourceVersion=${metadata.resourceVersion}&fieldSelector=metadata.name=${metadata.name}`;
      const history = (await cluster.kubectl(['get', '--raw', `${WEBHOOKS}?${query}`])).trim().split('\n');
      const bundles = history.flatMap((line) =>
        JSON.parse(line).object.webhooks.map((hook: any) => hook.clientConfig.caBundle),
      );
      expect(history.length).toBeGreaterThan(1);
      expect(new Set(bundles)).toEqual(new Set([webhooks[0].clientConfig.caBundle]));
      await expect.poll(async () => (await site.get('pods')).items.length).toBe(23);
      await expect.poll(async () => (await site.get('deployments', LAST_OPERATOR)).status.replicas).toBe(1);
      await site.untilReady('1.0.0');
      await site.stopController();
      await site.apply(older);
    });

    it('writes nothing but its Lease after a restart', async () => {
      const writes = await site.writesFromNow();
      const controller = await site.startController(older, ['--recheck-interval', '200ms']);
      await expect.poll(() => controller.output.stdout).toContain('leading');
      const { port } = JSON.parse(controller.output.stdout.split('\n')[0]!).address;
      const passes = async () =>
        Number(
          /pass_duration_seconds_count\{.*"success".*\} (\d+)/.exec(
            await (await fetch(`http://127.0.0.1:${port}/metrics`)).text(),
          )?.[1],
        );
      await expect.poll(passes).toBeGreaterThan(5);
      await expect.poll(async () => (await writes()).length).toBeGreaterThan(1);
      expect(new Set((await writes()).map(({ resource }) => resource))).toEqual(new Set(['leases']));
      controller.child.kill('SIGTERM');
      await controller.done;
    });

    it('stops before any write while a resource uses a removed field', async () => {
      const required = { containerImage: 'image', databaseInstance: 'db', secret: 'secret' };
      const placement = {
        apiVersion: 'placement.openstack.org/v1beta1',
        kind: 'PlacementAPI',
        metadata: { name: 'main' },
        spec: required,
      };
      const volumes = [{ name: 'ceph', cephfs: { monitors: ['ceph'] } }];
      const heatSpec = {
        containerImage: 'image',
        databaseHostname: 'db',
        serviceAccount: 'heat',
        transportURLSecret: 'bus',
        secret: 'secret',
      };
      const spec = { ...heatSpec, extraMounts: [{ extraVol: [{ mounts: [], volumes }] }] };
      const heat = { apiVersion: 'heat.openstack.org/v1beta1', kind: 'HeatEngine', metadata: { name: 'main' }, spec };
      expect(await cluster.request('POST', PLACEMENT, placement)).toMatchObject({ status: 201 });
      expect(await cluster.request('POST', HEAT, heat)).toMatchObject({ status: 201 });
      uidsBefore = await placementUids();

      const writes = await site.writesFromNow();
      await site.annotate(GATE, 'ovn');
      await site.deploy(newer);
      const message = expect.stringMatching(
        /^CRD heatengines\.heat\.openstack\.org: spec\.extraMounts\[\]\.extraVol\[\]\.volumes\[\]\.cephfs .*default\/main.*spec\.allowDataLoss/,
      );
      await site.until('Stalled', { status: 'True', reason: 'DataLoss', message });
      expect((await writes()).filter(isPayloadWrite)).toEqual([]);
      await site.stopController();
    });

    it('goes through all seven gates once none does, with held stages unchanged and still repaired', async () => {
      await cluster.patch(`${HEAT}/main`, { spec: { extraMounts: null } });
      const before = await templates();
      await site.deploy(newer);
      for (const [place, stage] of STAGES.slice(0, -1).entries()) {
        await site.annotate(GATE, stage);
        const message = expect.stringContaining(`set the annotation ${GATE} to ${STAGES[place + 1]}`);
        await site.until(stageCondition(STAGES[place + 1]!), { status: 'False', reason: 'Requested', message });
        const status = await site.status();
        const now = await templates();
        expect(status.deployedVersion).toBe('1.0.0');
        for (const operator of status.operators) {
          const [name, isHeld] = [`${operator.name}-controller-manager`, STAGES.indexOf(operator.stage) > place];
          expect(operator).toMatchObject(
            isHeld ? { state: 'Held', version: '1.0.0' } : { state: 'Complete', version: '2.0.0' },
          );
          expect([name, JSON.stringify(now[name]) === JSON.stringify(before[name])]).toEqual([name, isHeld]);
        }
        if (stage !== 'keystone') continue;
        await expect(site.annotate(GATE, 'tyop')).rejects.toThrow(`Use one of: ${STAGES.join(', ')}`);
        await expect(site.annotate(GATE, 'infra')).rejects.toThrow('the update has already reached stage');
        await site.kubectl('delete', 'deployment', 'placement-operator-controller-manager', LAST_OPERATOR);
        await expect.poll(templates).toEqual(now);
      }
      await site.annotate(GATE, 'controlplane');
      await site.untilReady('2.0.0');
      expect(await site.get('deployments', 'placement-operator-controller-manager')).toBeUndefined();
      expect(await placementUids()).toEqual(uidsBefore);
      await site.stopController();
      expect(await site.status()).toMatchObject({ deployedVersion: '2.0.0' });
    });

    it('rolls back through the same gates', async () => {
      await site.annotate(GATE, 'ovn');
      await site.set({ targetVersion: '1.0.0' });
      await site.deploy(newer);
      await site.until('StageInfraReady', { status: 'False', reason: 'Requested' });
      await site.annotate(GATE, null);
      await site.untilReady('1.0.0');
      expect(await site.get('deployments', 'placement-operator-controller-manager')).toBeDefined();
      expect(await placementUids()).toEqual(uidsBefore);
      const { operators, ...status } = await site.status();
      expect(operators.map(({ version }: any) => version)).toEqual(Array(22).fill('1.0.0'));
      expect(status).toMatchObject({ deployedVersion: '1.0.0', availableVersion: '2.0.0' });
    });
  },
);
