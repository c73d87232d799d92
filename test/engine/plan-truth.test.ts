import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { holdUpdates } from '../support/admission.ts';
import { bindata, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { expectAsPlanned } from '../support/planned-writes.ts';
import { binding, configMap, deployment, payloadOf, readsSecret, role, secret } from '../support/product.ts';
import { SIZE_AND_COLOUR, webhooks, widget, widgetCrd, type Operators } from '../support/product.ts';
import { ROOT, SOAK_ONLY } from '../support/shared.ts';
import { CRDS, ROLLOUTS, siteOf } from '../support/site.ts';

const KEEP = 'bindata.dev/keep-until-synced';
const RECORD_STEP = /^setUp$|Installation$|Revision$|Inventory$|^recordProgress$|^patchRollout$/;

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

/** Each of `apply` and `uninstall` holds the command to its forecast, and gives the steps but those for the records. */
function productOf(name: string) {
  const site = siteOf(cluster, name);
  let steps: any[] = [];

  async function compared(forecast: string[], command: string[]) {
    const writes = await site.writesFromNow();
    const planned = await site.run(...forecast, '--format', 'json');
    expect(planned.stdout, planned.stderr).not.toBe('');
    expect((await writes()).filter(({ dryRun }) => !dryRun)).toEqual([]);
    ({ steps } = JSON.parse(planned.stdout));
    const done = await site.run(...command, '--timeout', '3m');
    expect(done.code, done.stderr).toBe(0);
    expectAsPlanned(steps, await writes());

    const shown = steps.filter(({ action }) => !RECORD_STEP.test(action));
    expect(planned.code).toBe(forecast[0] === 'plan' && shown.length > 0 ? 1 : 0);
    return shown.map((step) => `${step.action} ${step.kind} ${step.name}`);
  }
  return {
    site,
    version: (version: string, operators: Operators) => payloadOf(name, version, operators),
    lastSteps: (action: string) => steps.filter((step) => step.action === action),
    apply: (payload: string, ...flags: string[]) =>
      compared(['plan', '--payload', payload, ...flags], ['apply', '--payload', payload, ...flags]),
    uninstall: (...flags: string[]) =>
      compared(['uninstall', name, '--dry-run', ...flags], ['uninstall', name, ...flags]),
  };
}

const one = (...objects: object[]): Operators => ({ api: { objects } });

describe('the audit log holds the steps of the plan and no others', () => {
  it('for an install on an empty cluster, a repair, a prune, a rollback and an uninstall', async () => {
    const { site, version, apply, uninstall, lastSteps } = productOf('life');
    const operators = (tag: string, ...more: object[]) => ({
      db: { stage: 'data', objects: [deployment('db', { tag }), widgetCrd('life')], resources: [widget('life', 'a')] },
      web: { stage: 'edge', objects: [configMap('settings', { tag }), ...more] },
    });
    expect(await cluster.get(`${CRDS}/installations.bindata.dev`)).toBeUndefined();
    const first = await version('1', operators('1', configMap('extra'), webhooks('life', 'a')));
    expect(await apply(first)).toEqual([
      'create Namespace life',
      'create CustomResourceDefinition widgets.life.example.com',
      'create Deployment db',
      'create Widget a',
      'create ConfigMap extra',
      'create ConfigMap settings',
      'create ValidatingWebhookConfiguration life',
    ]);
    expect(lastSteps('setUp').map(({ name }) => name)).toContain('installations.bindata.dev');
    expect(await apply(first)).toEqual([]);

    await site.kubectl('delete', 'configmap', 'extra');
    await site.kubectl('patch', 'configmap', 'settings', '--patch', '{"data":{"added":"by hand"}}');
    expect(await apply(first)).toEqual([
      'repair ConfigMap extra',
      'takeFields ConfigMap settings',
      'repair ConfigMap settings',
    ]);

    const second = await version('2', operators('2'));
    expect(await apply(second, '--target-stage', 'data')).toEqual(['update Deployment db']);
    expect(await apply(second, '--resume')).toEqual([
      'update ConfigMap settings',
      'prune ValidatingWebhookConfiguration life',
      'prune ConfigMap extra',
    ]);

    await site.set({ targetVersion: '1' });
    expect(await apply(second)).toEqual([
      'update Deployment db',
      'create ConfigMap extra',
      'update ConfigMap settings',
      'create ValidatingWebhookConfiguration life',
    ]);

    expect(await uninstall()).toEqual([
      'delete ValidatingWebhookConfiguration life',
      'delete ConfigMap settings',
      'delete ConfigMap extra',
      'delete Deployment db',
      'delete ValidatingAdmissionPolicyBinding life-bindata',
      'delete ValidatingAdmissionPolicy life-bindata',
    ]);
  });

  it(
    'for a storage migration, a dropped version, a removed conversion and an uninstall with the CRDs',
    SOAK_ONLY,
    async () => {
      const { site, version, apply, uninstall, lastSteps } = productOf('kinds');
      const crd = (action: string) => `${action} CustomResourceDefinition widgets.kinds.example.com`;
      const serving = (name: string, versions: string[], spec?: object) =>
        version(name, {
          api: {
            objects: [widgetCrd('kinds', SIZE_AND_COLOUR, versions, spec)],
            resources: [widget('kinds', 'own', { size: 1 }, versions.at(-1))],
          },
        });
      await site.apply(await serving('1', ['v1alpha1']));
      await cluster.apply(['a', 'b', 'c'].map((name) => widget('kinds', name, { size: 7 }, 'v1alpha1')));
      expect(await apply(await serving('2', ['v2', 'v1']))).toEqual([
        ...['migrateStorage', 'takeFields', 'update'].map(crd),
        'update Widget own',
      ]);
      expect(lastSteps('migrateStorage')).toMatchObject([{ description: 'rewrites 4 Widgets from v1alpha1 to v1' }]);

      await expect.poll(() => cluster.apply(widget('kinds', 'b', { size: 8 }, 'v2'))).toBeDefined();
      const webhook = { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://127.0.0.1:1/' } };
      expect(await apply(await serving('3', ['v1']))).toEqual(['rewriteManagedFields', 'update'].map(crd));
      expect(lastSteps('rewriteManagedFields')).toMatchObject([{ droppedVersions: ['v2'], resources: { count: 1 } }]);

      await site.apply(await serving('4', ['v1'], { conversion: { strategy: 'Webhook', webhook } }));
      expect(await apply(await serving('5', ['v1']))).toEqual(['removeConversion', 'takeFields', 'update'].map(crd));

      await apply(await serving('6', ['v1']));
      expect(lastSteps('dropRevision')).toMatchObject([{ why: 'version 1 makes room for 6' }]);
      expect(await uninstall('--delete-crds')).toContain(crd('deleteCrd'));
    },
  );

  it('for a recreation, a switch to the Recreate strategy and a departed webhook', async () => {
    const { site, version, apply } = productOf('shape');
    const roles = [role('first'), role('second')];
    const before = [deployment('api'), deployment('solo'), binding('api', 'first'), webhooks('shape', 'a', 'b')];
    await site.apply(await version('1', one(...roles, ...before)));
    const after = [
      deployment('api', { spec: { selector: { matchLabels: { app: 'api', release: 'stable' } } } }),
      deployment('solo', { spec: { strategy: { type: 'Recreate' } } }),
      binding('api', 'second'),
      webhooks('shape', 'b'),
    ];
    const inPlace = (object: string) => ['removeFields', 'takeFields', 'update'].map((step) => `${step} ${object}`);
    expect(await apply(await version('2', one(...roles, ...after)))).toEqual([
      'recreate RoleBinding api',
      'recreate Deployment api',
      'takeFields Deployment solo',
      'update Deployment solo',
      ...inPlace('ValidatingWebhookConfiguration shape'),
    ]);
  });

  it('for an adoption', SOAK_ONLY, async () => {
    const { site, version, apply } = productOf('found');
    await cluster.kubectl(['create', 'namespace', 'found']);
    const storage = (parameters: object) => ({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'fast' },
      provisioner: 'example.com/disk',
      parameters,
    });
    const items = [deployment('api'), deployment('moved'), widgetCrd('found'), storage({ a: '1', b: '2' })];
    await cluster.kubectl(
      ['apply', '-n', 'found', '-f', '-'],
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    );
    const moved = deployment('moved', { spec: { selector: { matchLabels: { app: 'moved', release: 'stable' } } } });
    const payload = await version(
      '1',
      one(deployment('api', { tag: '2' }), moved, widgetCrd('found'), storage({ a: '1' })),
    );
    expect(await apply(payload, '--adopt')).toEqual([
      'takeFields CustomResourceDefinition widgets.found.example.com',
      'adopt CustomResourceDefinition widgets.found.example.com',
      'recreate StorageClass fast',
      'takeFields Deployment api',
      'adopt Deployment api',
      'recreate Deployment moved',
    ]);
    expect(await site.tags('api')).toEqual(['2']);
  });

  it('for a rotation of an outside Secret, of one in the payload, and by a Rollout', SOAK_ONLY, async () => {
    const { site, version, apply } = productOf('keys');
    const operators = (value: string) => ({
      db: { stage: 'data', objects: [deployment('db', readsSecret('outside'))] },
      api: { stage: 'core', objects: [deployment('api', readsSecret('inside')), secret('inside', value)] },
      web: { stage: 'edge', objects: [deployment('web', readsSecret('outside'))] },
    });
    const rotate = (value: string) => cluster.apply(secret('outside', value, { namespace: 'keys' }));
    await cluster.kubectl(['create', 'namespace', 'keys']);
    await rotate('first');
    const [first, second] = [await version('1', operators('first')), await version('2', operators('second'))];
    await apply(first);

    await rotate('second');
    expect(await apply(first)).toEqual(['update Deployment db', 'update Deployment web']);
    expect(await apply(second)).toEqual(['update Secret inside', 'update Deployment api']);

    await site.set({ secretRollout: 'Manual' });
    await rotate('third');
    expect(await apply(second)).toEqual([]);
    const rollout = { apiVersion: 'bindata.dev/v1alpha1', kind: 'Rollout', metadata: { name: 'keys' } };
    await cluster.request('POST', ROLLOUTS, { ...rollout, spec: { installation: 'keys' } });
    expect(await apply(second)).toEqual(['update Deployment db', 'update Deployment web']);
  });

  it('for the finalizer of an outside Secret', SOAK_ONLY, async () => {
    const { site, version, apply, uninstall } = productOf('kept');
    const reading = (name: string) => version(name, one(deployment('api', readsSecret(name))));
    await cluster.kubectl(['create', 'namespace', 'kept']);
    const names = ['new', 'old', 'spare', 'unused'];
    await cluster.apply(names.map((name) => secret(name, 'a', { namespace: 'kept', labels: { [KEEP]: 'kept' } })));
    const first = await reading('old');
    expect(await apply(first)).toEqual([
      'create Deployment api',
      ...names.map((name) => `addFinalizer Secret ${name}`),
    ]);

    await site.kubectl('label', 'secret', 'spare', `${KEEP}-`);
    await site.kubectl('delete', 'secret', 'old', 'unused', '--wait=false');
    expect(await apply(first)).toEqual(['removeFinalizer Secret spare', 'removeFinalizer Secret unused']);
    expect(await apply(await reading('new'))).toEqual(['update Deployment api', 'removeFinalizer Secret old']);
    expect(await site.get('secrets', 'old')).toBeUndefined();
    expect(await uninstall()).toContain('removeFinalizer Secret new');
  });

  it('for the finalizer of a Secret in the payload, and one that waits for a rotation', SOAK_ONLY, async () => {
    const { site, version, apply } = productOf('own');
    const labelled = (name: string, value = 'a') => secret(name, value, { labels: { [KEEP]: 'own' } });
    const api = deployment('api', readsSecret('used'));
    const first = await version('1', one(api, secret('used', 'a'), labelled('leaving'), labelled('staying')));
    expect((await apply(first)).slice(-2)).toEqual(['addFinalizer Secret leaving', 'addFinalizer Secret staying']);

    expect(await apply(await version('2', one(api, secret('used', 'b'), secret('staying', 'a'))))).toEqual([
      'update Secret staying',
      'update Secret used',
      'update Deployment api',
      'prune Secret leaving',
      'removeFinalizer Secret staying',
      'removeFinalizer Secret leaving',
    ]);
    expect(await site.get('secrets', 'leaving')).toBeUndefined();
  });
});

describe('plan', () => {
  it('exits 0 and prints no step when only the records change', async () => {
    const { site, version, apply, lastSteps } = productOf('records');
    await site.apply(await version('1', one(configMap('settings'))));
    const renamed = await version('2', one(configMap('settings')));
    expect(await site.run('plan', '--payload', renamed)).toMatchObject({
      code: 0,
      stdout: 'records (1 -> 2): no changes\n',
    });
    expect(await apply(renamed)).toEqual([]);
    expect(lastSteps('storeRevision')).toHaveLength(1);
  });

  it('needs no more than to read, and neither stops at a refused Secret nor shows its value', async () => {
    const { site, version } = productOf('reader');
    const release = (tag: string) => version(tag, one(deployment('api', readsSecret('login')), secret('login', tag)));
    const first = await release('1');
    await site.apply(first);
    const resources = 'installations,rollouts,deployments,pods,endpointslices,secrets';
    await site.kubectl('create', 'clusterrole', 'reader', '--verb=get,list', `--resource=${resources}`);
    await site.kubectl(
      'create',
      'clusterrolebinding',
      'reader',
      '--clusterrole=reader',
      '--serviceaccount=reader:default',
    );
    await site.kubectl('create', 'clusterrole', 'lister', '--verb=list', '--resource=namespaces');
    await site.kubectl(
      'create',
      'clusterrolebinding',
      'lister',
      '--clusterrole=lister',
      '--serviceaccount=reader:default',
    );
    const kubeconfig = await cluster.kubeconfigFor('reader', 'default');
    await expect
      .poll(() => site.run('plan', '--payload', first, '--kubeconfig', kubeconfig))
      .toMatchObject({ code: 0 });

    await holdUpdates(
      cluster,
      site.path('secrets', 'login'),
      () => {},
      ({ data }) => `weak: ${data?.password}`,
    );
    const { stdout, stderr } = await site.run('plan', '--payload', await release('second'));
    expect(stdout).toContain('the server refused a dry run: 400');
    expect(stdout + stderr).not.toContain(btoa('second'));
  });

  it('tells of a storage migration, and of no refusal that apply does not meet', SOAK_ONLY, async () => {
    const read = (file: string) => readFileSync(join(ROOT, 'test/cases/structure/plan-hides-migration', file), 'utf8');
    async function generated(crd: string) {
      const cwd = scratch({ 'bindata.yaml': read('bindata.yaml'), 'crd.yaml': read(crd) });
      expect(await bindata(['generate'], { cwd })).toMatchObject({ code: 0 });
      return join(cwd, 'bindata');
    }
    const { site, apply } = productOf('shop');
    await site.apply(await generated('v1.yaml'));
    await cluster.apply(read('widget.yaml'));

    const next = await generated('v2.yaml');
    const { stdout } = await site.run('plan', '--payload', next);
    expect(stdout).toContain('rewrites 1 Widget from v1alpha1 to v1');
    expect(stdout).not.toContain('refused');
    await apply(next);
    expect((await cluster.get(`${CRDS}/widgets.shop.example.test`)).status.storedVersions).toEqual(['v1']);
  });
});
