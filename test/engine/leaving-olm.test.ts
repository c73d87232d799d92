import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { olmCrds, startOlmStandIn, type Olm } from '../../scripts/cluster/olm-stand-in.ts';
import { PROGRAM, start } from '../support/cli.ts';
import { startCluster, type TestCluster, type Write } from '../support/cluster.ts';
import { startFaultProxy, type ProxiedRequest } from '../support/fault-proxy.ts';
import { lampBundle, lampsUnderOlm, OLM_API, payloadFrom, tracesOfOlm } from '../support/lamps.ts';
import { keepCalling } from '../support/pod-webhook.ts';
import { configMap, role, STAGES } from '../support/product.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';
import { CLUSTER_ROLES, siteOf, WEBHOOKS } from '../support/site.ts';
import { onTerminal } from '../support/terminal.ts';

let cluster: TestCluster;
let olm: Olm;

const stored = (writes: Write[]) => writes.filter(({ dryRun }) => !dryRun);
const namesIn = async (path: string, part: string) =>
  (await cluster.get(path)).items.map((item: any) => item.metadata.name).filter((name: string) => name.includes(part));

async function may(user: string, verb: string, resource: string, group = '', namespace = 'default') {
  const spec = { user, resourceAttributes: { verb, resource, group, namespace } };
  return (await cluster.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).body.status
    .allowed;
}

async function migrate(name: string, payload: string, ...flags: string[]) {
  const result = await siteOf(cluster, name).run('migrate', '--payload', payload, '--yes', '--timeout', '2m', ...flags);
  expect(result.code, `${result.stdout}${result.stderr}`).toBe(0);
  return result;
}

describe.skipIf(!hasShared)('leaving OLM', () => {
  beforeAll(async () => {
    cluster = await startCluster({ certManager: false, crds: olmCrds(join(SHARED, 'corpus/olm-crds')) });
    olm = await startOlmStandIn(cluster.access);
    return olm.stop;
  });

  it('changes nothing while a check fails, and names migrate to whoever only adopts', async () => {
    const site = await lampsUnderOlm(cluster, olm, 'early');
    const payload = await payloadFrom('early', { early: lampBundle('early') });
    const writes = await site.writesFromNow();
    const [blocked, adopting] = await Promise.all([
      site.run('migrate', '--payload', payload, '--yes'),
      site.run('apply', '--payload', payload, '--adopt'),
    ]);
    expect([blocked.code, adopting.code]).toEqual([1, 1]);
    expect(blocked.stdout).toMatch(/blocked: .*cert-manager/);
    expect(adopting.stderr).toMatch(/Deployment early\/early belongs to OLM's .*early\.v1\.0\.0.*"bindata migrate"/);
    expect(stored(await writes())).toEqual([]);
    await site.expectIntact();
  });

  describe('with cert-manager', () => {
    beforeAll(() => cluster.installCertManager());

    async function migratedUnderCalls(provider: string, name: string) {
      const site = await lampsUnderOlm(cluster, olm, name);
      const payload = await payloadFrom(name, { [name]: lampBundle(name) }, { certificates: { provider } });
      const [groupRole] = (
        await cluster.get(`${CLUSTER_ROLES}?labelSelector=olm.owner.kind=OperatorGroup,olm.owner.namespace=${name}`)
      ).items;
      const users = { viewer: 'view', editor: `lamps.${name}.example.test-v1-edit`, member: groupRole.metadata.name };
      for (const [user, clusterRole] of Object.entries(users)) {
        await cluster.kubectl([
          'create',
          'rolebinding',
          `${name}-${user}`,
          '--user',
          user,
          '--clusterrole',
          clusterRole,
        ]);
      }
      const access = () =>
        Promise.all([
          ...Object.keys(users).map((user) =>
            may(user, user === 'editor' ? 'patch' : 'list', 'lamps', `${name}.example.test`),
          ),
          ...['nodes', 'configmaps'].map((kind) => may(`system:serviceaccount:${name}:${name}`, 'get', kind)),
        ]);
      await expect.poll(access).not.toContain(false);
      const calls = keepCalling(cluster, { admission: site.lampIn('v1'), conversion: site.lampIn('v2') });
      await calls.untilAnswered();
      calls.failures.length = 0;

      const writes = await site.writesFromNow();
      const dryRun = await site.run('migrate', '--payload', payload, '--dry-run', '--format', 'json');
      expect([dryRun.code, stored(await writes())]).toEqual([0, []]);
      const { steps } = JSON.parse(dryRun.stdout);
      const onSuccessor = steps.filter((step: any) => step.name === `${name}-validating`);
      expect(onSuccessor.map(({ action }: any) => action)).toEqual(['create', 'adopt']);

      // The new Pod is held, so that the test sees the cluster in mid-restart.
      const release = cluster.hold(name);
      const args = [PROGRAM, 'migrate', '--payload', payload, '--yes', '--timeout', '2m'];
      const { output, done } = start(process.execPath, args, { env: { KUBECONFIG: cluster.kubeconfig } });
      const secretPath = site.path('secrets', `${name}-service-cert`);
      const olmSecret = await cluster.get(secretPath);
      await expect.poll(() => output.stderr).toContain('lets it go');
      const letGoAt = Date.now();
      await expect.poll(() => output.stderr).toMatch(/trust the new certificate/);
      await expect.poll(() => calls.failures.length).toBeGreaterThan(20);
      expect(await access()).not.toContain(false);
      release();
      await expect
        .poll(async () => (await site.get('deployments', name)).status)
        .toMatchObject({ replicas: 1, updatedReplicas: 1 });
      const restartedAt = Date.now();
      const { code, stdout, stderr } = await done;
      expect(code, stderr).toBe(0);
      await calls.untilAnswered();
      const failures = await calls.stop();
      expect(failures.filter(({ at, call }) => call === 'admission' || at < letGoAt || at > restartedAt)).toEqual([]);
      const seconds = Number(/were unavailable for ([\d.]+) s/.exec(stdout)?.[1]);
      expect(seconds).toBeGreaterThan(0);
      expect(seconds).toBeLessThan((Date.now() - letGoAt) / 1000);

      const planned = steps.map((step: any) => `${step.kind.toLowerCase()} ${step.name}`);
      const unplanned = stored(await writes()).filter(({ resource, name: object }) => {
        const isBookkeeping = ['leases', 'events'].includes(resource);
        return !isBookkeeping && !planned.includes(`${resource.replace(/ies$/, 'ys').slice(0, -1)} ${object}`);
      });
      expect(unplanned).toEqual([]);
      await site.expectIntact();
      const secret = await cluster.get(secretPath);
      expect([secret.metadata.uid === olmSecret.metadata.uid, secret.data.olmCAKey]).toEqual([false, undefined]);
      expect(await namesIn(WEBHOOKS, name)).toEqual([`${name}-validating`]);
      await expect.poll(() => tracesOfOlm(cluster, name)).toEqual([]);
      await expect
        .poll(async () => (await cluster.get(`${CLUSTER_ROLES}/${users.member}`)).aggregationRule)
        .toBeUndefined();
      expect(await access()).not.toContain(false);
      return site.run('plan', '--payload', payload);
    }

    it('fails calls only while the Pod restarts, and leaves users their access', async () => {
      expect(await migratedUnderCalls('cert-manager', 'calls')).toMatchObject({ code: 0 });
    });

    it("does the same with OpenShift's service CA", SOAK_ONLY, async () => {
      await cluster.installServiceCa();
      expect(await migratedUnderCalls('openshift-service-ca', 'shift')).toMatchObject({ code: 0 });
    });

    /** Runs it again and again, killing it after each write that `isDue` picks, and gives those writes. */
    async function withKills(name: string, bundle: any[], isDue: (write: ProxiedRequest) => boolean) {
      const site = await lampsUnderOlm(cluster, olm, name, bundle);
      const args = [PROGRAM, 'migrate', '--payload', await payloadFrom(name, { [name]: bundle }), '--yes'];
      const proxy = await startFaultProxy(cluster.kubeconfig);
      const where = (write: ProxiedRequest) => !write.path.includes('/leases/') && isDue(write);
      const kills: string[] = [];
      for (let isKilled = true; isKilled; proxy.clear()) {
        const { child, done } = start(process.execPath, args, { env: { KUBECONFIG: proxy.kubeconfig } });
        const kill = ({ method, path }: ProxiedRequest) => {
          kills.push(`${method} ${path}`);
          child.kill('SIGKILL');
          return done;
        };
        proxy.afterWrite(1, kill, { where: (write) => !child.killed && where(write) });
        const { code, stdout, stderr } = await done;
        expect(code ?? 0, `after ${kills.at(-1)}: ${stdout}${stderr}`).toBe(0);
        isKilled = code === null;
        // Stands for the Lease's expiry.
        await cluster.request('DELETE', site.path('leases', `${name}-bindata`));
        expect((await site.crd()).spec.conversion.strategy).toBe('Webhook');
        expect(JSON.stringify((await site.get('deployments', name)).spec)).toContain(`${name}-service-cert`);
      }
      await site.expectIntact();
      await expect.poll(() => tracesOfOlm(cluster, name)).toEqual([]);
      return kills;
    }

    it(
      'goes on after two kills, for a ClusterServiceVersion with no webhook but its conversion',
      SOAK_ONLY,
      async () => {
        const bundle = lampBundle('lone', { webhooks: ['conversion'], isPlain: true });
        let seen = 0;
        // After the conversion is taken out, and between the two writes that let the ClusterServiceVersion go.
        const kills = await withKills(
          'lone',
          bundle,
          ({ path }) => path.includes('serviceversions') && [1, 3].includes(++seen),
        );
        expect(kills).toHaveLength(2);
        expect(await namesIn(WEBHOOKS, 'migrate.bindata.dev')).toEqual([]);
      },
    );

    it('goes on after a kill at each of its writes', { ...SOAK_ONLY, timeout: 1_200_000 }, async () => {
      const bodies = new Map<string, Set<string>>();
      // A run repeats a few writes of the one before, with another resourceVersion or a name that OLM has generated.
      const isNew = ({ method, path, body }: ProxiedRequest) => {
        const key = `${method} ${path.replace(/\.test-\w{5}$/, '')}`;
        const sent = bodies.get(key) ?? new Set();
        const before = sent.size;
        bodies.set(key, sent.add(body.replace(/"resourceVersion":"\d+"/, '')));
        // Records differ each time, if only by a timestamp.
        return sent.size > before && sent.size <= 12;
      };
      const kills = await withKills('killed', lampBundle('killed', { isPlain: true }), isNew);
      expect(kills[0]).toContain('/subscriptions/');
      expect(kills.at(-1)).toContain('/operators/');
      expect(await namesIn(WEBHOOKS, 'killed')).toEqual(['killed-validating']);
    });

    it('leaves the adopting to a running controller, which has stalled until then', SOAK_ONLY, async () => {
      const site = await lampsUnderOlm(cluster, olm, 'run');
      const controller = { image: 'registry.example.com/init' };
      const defaults = { aggregatedRoles: true, authDelegation: true };
      const payload = await payloadFrom('run', { run: lampBundle('run') }, { controller, defaults });
      await site.install(payload);
      await site.set({ adopt: true });
      await site.startController(payload);
      await site.until('Stalled', { reason: 'Conflict', message: expect.stringContaining('"bindata migrate"') });
      await site.set({ adopt: null });

      const other = await payloadFrom('run', { run: lampBundle('run', { version: '1.1.0' }) }, { controller });
      expect((await site.run('migrate', '--payload', other, '--yes')).stdout).toContain(
        'blocked: The controller is to install',
      );
      await migrate('run', payload);
      await site.untilReady('1');
      await site.expectIntact();
      expect((await cluster.get(site.installationPath)).spec.adopt).toBeUndefined();
      expect(await namesIn(CLUSTER_ROLES, 'lamps.run.example.test')).toEqual([]);
      await expect.poll(() => tracesOfOlm(cluster, 'run')).toEqual([]);
    });

    it('moves and updates operators stage by stage, and leaves the others to OLM', SOAK_ONLY, async () => {
      const site = await lampsUnderOlm(cluster, olm, 'late');
      const shipped = [
        role('first-reader', 'pods', 'ClusterRole'),
        role('first-unused', 'pods', 'ClusterRole'),
        configMap('first-notes', { a: 'b' }),
      ];
      const first = (version: string) => lampBundle('first', { webhooks: [], version });
      await olm.install('first', [...first('1.0.0'), ...shipped], 'first', ['watched']);
      await olm.install('stranger', lampBundle('stranger', { webhooks: [] }), 'late');
      await cluster.kubectl(['create', 'clusterrolebinding', 'readers', '--user=reader', '--clusterrole=first-reader']);
      const operators = {
        first: { stage: 'data', namespace: 'first', watchNamespaces: ['watched'] },
        late: { stage: 'edge' },
      };
      const payload = await payloadFrom(
        'late',
        { first: first('1.1.0'), late: lampBundle('late') },
        { stages: STAGES, operators },
      );

      const release = cluster.hold('first');
      const stopped = await site.run('migrate', '--payload', payload, '--yes', '--timeout', '15s');
      expect(stopped.stdout).toContain('OLM runs first 1.0.0, so this also updates it to 1.1.0');
      expect(stopped.stderr).toContain('timed out: stage data');
      await site.expectIntact();
      expect(await may('system:serviceaccount:late:late', 'get', 'nodes')).toBe(true);
      expect((await site.get('secrets', 'late-service-cert')).data.olmCAKey).toBeDefined();
      release();
      await migrate('late', payload);

      await site.expectIntact();
      expect(await siteOf(cluster, 'first').tags('first')).toEqual(['1.1.0']);
      await expect.poll(() => tracesOfOlm(cluster, 'first')).toEqual([]);
      expect(await may('system:serviceaccount:first:first', 'get', 'configmaps', '', 'watched')).toBe(true);
      expect([await may('reader', 'get', 'pods'), await namesIn(CLUSTER_ROLES, 'first-unused')]).toEqual([true, []]);
      expect((await cluster.get('/api/v1/namespaces/first/configmaps/first-notes')).data).toEqual({ a: 'b' });
      expect(await namesIn(`${OLM_API}/namespaces/late/subscriptions`, '')).toEqual(['stranger']);
      expect((await cluster.get(site.csvPath.replace(/late\.v/, 'stranger.v'))).status.phase).toBe('Succeeded');
    });

    it('refuses what would not last, and goes on only when it is told to', SOAK_ONLY, async () => {
      const site = await lampsUnderOlm(cluster, olm, 'ask');
      const bundles = { ask: lampBundle('ask') };
      const [payload, moved] = [await payloadFrom('ask', bundles), await payloadFrom('elsewhere', bundles)];
      const writes = await site.writesFromNow();
      expect((await site.run('migrate', '--payload', moved, '--yes')).stdout).toContain('Give it "namespace: ask"');
      expect((await site.run('apply', '--payload', moved, '--adopt')).stderr).toMatch(/lamps\.ask.*"bindata migrate"/);
      const unknown = await payloadFrom('none', { none: lampBundle('none') });
      expect(await site.run('migrate', '--payload', unknown, '--yes')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('"bindata apply"'),
      });

      const asAccount = async () =>
        site.run(
          'migrate',
          '--payload',
          payload,
          '--yes',
          '--kubeconfig',
          await cluster.kubeconfigFor('ask', 'default'),
        );
      expect((await asAccount()).stderr).toContain('Missing rights: list clusterserviceversions.operators.coreos.com');
      await cluster.kubectl(['create', 'clusterrole', 'reads-all', '--verb=get,list,watch', '--resource=*.*']);
      await cluster.kubectl([
        'create',
        'clusterrolebinding',
        'reads-all',
        '--clusterrole=reads-all',
        '--serviceaccount=ask:default',
      ]);
      await expect
        .poll(async () => (await asAccount()).stdout)
        .toContain('Missing rights: delete subscriptions.operators.coreos.com ask');

      const unasked = await site.run('migrate', '--payload', payload);
      expect(unasked).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
      expect(unasked.stdout).toContain('ask: Subscription ask/ask, ClusterServiceVersion ask/ask.v1.0.0');
      const args = ['migrate', '--payload', payload, '--kubeconfig', cluster.kubeconfig];
      expect(await onTerminal(args, 'n\n')).toMatchObject({ code: 1 });
      expect(stored(await writes())).toEqual([]);
      expect(await onTerminal(args, 'y\n')).toMatchObject({ code: 0 });
      await site.expectIntact();
    });

    it('does not begin if the cluster would deny the restart', SOAK_ONLY, async () => {
      const site = await lampsUnderOlm(cluster, olm, 'deny');
      const policy = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'frozen' } };
      const rule = { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['deployments'] };
      const matchConstraints = { resourceRules: [{ ...rule, resourceNames: ['deny'] }] };
      const validations = [{ expression: 'object.spec == oldObject.spec' }];
      await cluster.apply({ ...policy, kind: 'ValidatingAdmissionPolicy', spec: { matchConstraints, validations } });
      const binding = { policyName: 'frozen', validationActions: ['Deny'] };
      await cluster.apply({ ...policy, kind: 'ValidatingAdmissionPolicyBinding', spec: binding });
      const payload = await payloadFrom('deny', { deny: lampBundle('deny') });
      await expect
        .poll(() => site.run('migrate', '--payload', payload, '--dry-run'))
        .toMatchObject({ code: 1, stdout: expect.stringContaining('blocked: Deployment deny/deny cannot be adopted') });
    });

    it('takes back what OLM took back from an earlier adoption, or was given later', SOAK_ONLY, async () => {
      const bundle = lampBundle('back', { webhooks: [] });
      const [site, payload] = [siteOf(cluster, 'back'), await payloadFrom('back', { back: bundle })];
      await site.apply(payload);
      await olm.install('back', bundle, 'back');
      expect((await site.run('apply', '--payload', payload)).stderr).toContain('"bindata migrate"');
      await migrate('back', payload);
      expect(JSON.stringify(await site.get('deployments', 'back'))).not.toContain('OPERATOR_CONDITION_NAME');
      await expect.poll(() => tracesOfOlm(cluster, 'back')).toEqual([]);
    });

    it('mends what the shortcuts break, which the stand-in punishes as OLM does', SOAK_ONLY, async () => {
      const site = await lampsUnderOlm(cluster, olm, 'strict');
      const disowned = { metadata: { ownerReferences: null, labels: { 'olm.owner': null } } };
      await cluster.patch(site.path('deployments', 'strict'), disowned);
      await expect.poll(async () => (await site.get('deployments', 'strict')).metadata.ownerReferences).toHaveLength(1);
      const configuration = `${WEBHOOKS}/${(await namesIn(WEBHOOKS, 'v.strict'))[0]}`;
      await cluster.patch(configuration, disowned);
      await expect.poll(() => namesIn(WEBHOOKS, 'v.strict')).toHaveLength(2);
      await cluster.request('DELETE', configuration);

      const { metadata, spec } = await cluster.get(site.csvPath);
      await cluster.patch(site.csvPath, { spec: { webhookdefinitions: [] } });
      await expect
        .poll(async () => (await site.get('deployments', 'strict')).spec.template.spec.volumes)
        .toBeUndefined();
      await cluster.request('DELETE', site.csvPath);
      await expect.poll(async () => (await cluster.get(site.csvPath))?.spec).toEqual(spec);
      expect((await cluster.get(site.csvPath)).metadata.uid).not.toBe(metadata.uid);
      await expect.poll(async () => (await cluster.get(site.csvPath)).status?.phase).toBe('Succeeded');

      await cluster.request('DELETE', site.subscriptionPath);
      await cluster.request('DELETE', `${site.csvPath}?propagationPolicy=Orphan`);
      await expect.poll(async () => (await site.crd()).spec.conversion.strategy).toBe('None');
      expect(await may('system:serviceaccount:strict:strict', 'get', 'nodes')).toBe(false);
      expect(await tracesOfOlm(cluster, 'strict')).toEqual(
        expect.arrayContaining([
          'rolebindings/strict-service-auth-reader',
          'operators/strict.strict',
          'roles/strict-service-cert',
        ]),
      );

      await migrate('strict', await payloadFrom('strict', { strict: lampBundle('strict') }));
      expect((await site.crd()).spec.conversion.strategy).toBe('Webhook');
      const isApiRole = (trace: string) => trace.startsWith('clusterroles/lamps.');
      await expect
        .poll(async () => (await tracesOfOlm(cluster, 'strict')).filter((one) => !isApiRole(one)))
        .toEqual([]);
    });

    // Nothing serves the API, so it never becomes available, and that would hold up the garbage collector for others.
    it('keeps an APIService, which OLM would delete', SOAK_ONLY, async () => {
      const owned = [
        {
          name: 'rays',
          group: 'rays.example.test',
          version: 'v1',
          kind: 'Ray',
          deploymentName: 'api',
          containerPort: 9443,
        },
      ];
      const bundle = lampBundle('api', { webhooks: [], spec: { apiservicedefinitions: { owned } } });
      const path = '/apis/apiregistration.k8s.io/v1/apiservices/v1.rays.example.test';
      onTestFinished(async () => {
        await cluster.request('DELETE', path);
      });
      await olm.install('api', bundle, 'api');
      const { uid } = (await cluster.get(path)).metadata;
      const args = [PROGRAM, 'migrate', '--payload', await payloadFrom('api', { api: bundle }), '--yes'];
      const { child, output } = start(process.execPath, args, { env: { KUBECONFIG: cluster.kubeconfig } });
      onTestFinished(() => void child.kill('SIGKILL'));
      await expect.poll(() => output.stderr).toContain('adopted APIService');
      expect((await cluster.get(path)).metadata.uid).toBe(uid);
    });

    it('needs no running OLM', SOAK_ONLY, async () => {
      const site = await lampsUnderOlm(cluster, olm, 'alone');
      olm.stop();
      await migrate('alone', await payloadFrom('alone', { alone: lampBundle('alone') }));
      expect(await cluster.get(site.csvPath)).toBeUndefined();
      await site.expectIntact();
    });
  });
});
