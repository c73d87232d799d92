import { beforeAll, describe, expect, it } from 'vitest';
import { run } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { binding, deployment, payloadOf, role, SIZE_AND_COLOUR, threeStages } from '../support/product.ts';
import { webhooks, widget, widgetCrd } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { CRDS, isPayloadWrite, siteOf, WEBHOOKS } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});

const widgetPath = (product: string, name: string, version = 'v1') =>
  `/apis/${product}.example.com/${version}/namespaces/default/widgets/${name}`;
const crdOf = (product: string) => cluster.get(`${CRDS}/widgets.${product}.example.com`);
const fieldsOf = async (product: string) =>
  Object.keys((await crdOf(product)).spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);
const withCrd = (product: string, version: string, ...schema: [object?, string[]?, object?]) =>
  payloadOf(
    product,
    version,
    threeStages(version, { kinds: { stage: 'edge', objects: [widgetCrd(product, ...schema)] } }),
  );

describe('a CRD change', () => {
  it('is blocked only by resources that it would harm, and allowed by name', async () => {
    const site = siteOf(cluster, 'fit');
    await site.apply(await withCrd('fit', '1'));
    await cluster.apply([widget('fit', 'small', { size: 1 }), widget('fit', 'large', { size: 99, colour: 'red' })]);
    const tighter = await withCrd('fit', '2', { size: { type: 'integer', maximum: 10 } });

    const writes = await site.writesFromNow();
    const [planned, applied] = [
      await site.run('plan', '--payload', tighter),
      await site.run('apply', '--payload', tighter),
    ];
    expect([planned.code, applied.code]).toEqual([1, 1]);
    for (const text of [planned.stdout, applied.stderr, (await site.condition('Stalled')).message]) {
      expect(text).toContain(
        'CRD widgets.fit.example.com: spec.colour would be dropped in 1 stored resource (default/large)',
      );
      expect(text).toContain('spec.size would be refused: it must be <= 10 in 1 stored resource (default/large)');
      expect(text).toContain('spec.allowDataLoss');
    }
    expect((await writes()).filter(isPayloadWrite)).toEqual([]);

    await cluster.patch(widgetPath('fit', 'large'), { spec: { size: 10, colour: null } });
    await site.apply(tighter);
    await site.apply(
      await withCrd('fit', '3', { other: { type: 'string' } }),
      '--allow-data-loss',
      'widgets.fit.example.com',
    );
    expect(await fieldsOf('fit')).toEqual(['other']);
  });

  it('is checked again just before it is written', async () => {
    const site = siteOf(cluster, 'late');
    const version = (tag: string, fields?: object) =>
      payloadOf(
        'late',
        tag,
        threeStages(tag, { web: { objects: [deployment('web', { tag }), widgetCrd('late', fields)] } }),
      );
    await site.apply(await version('1'));
    const smaller = await version('2', { size: { type: 'integer' } });
    await site.apply(smaller, '--target-stage', 'core');
    await cluster.apply(widget('late', 'new', { colour: 'red' }));
    const result = await site.run('apply', '--payload', smaller, '--resume');
    expect([result.code, result.stderr]).toEqual([1, expect.stringContaining('spec.colour would be dropped')]);
    expect((await cluster.get(widgetPath('late', 'new'))).spec).toEqual({ colour: 'red' });
    expect(await site.tags('web')).toEqual(['1']);
  });

  it('is blocked when the resources cannot be read', async () => {
    const site = siteOf(cluster, 'blind');
    const config = { controller: { image: 'registry.example.com/init', rbac: 'preinstalled' } };
    const version = (tag: string, fields?: object) =>
      payloadOf('blind', tag, { kinds: { objects: [widgetCrd('blind', fields)] } }, config);
    await site.apply(await version('1'));
    const smaller = await version('2', { size: { type: 'integer' } });
    await site.install(smaller);
    const path = '/apis/rbac.authorization.k8s.io/v1/clusterroles/blind-bindata';
    const rules = (await cluster.get(path)).rules.filter((rule: any) => !rule.resources.includes('widgets'));
    await cluster.patch(path, { rules });
    await site.startController(smaller);
    await site.until('Stalled', {
      reason: 'DataLoss',
      message: expect.stringContaining('its stored resources cannot be read'),
    });
    expect(await fieldsOf('blind')).toEqual(['colour', 'size']);
  });

  it('is not rolled back where that would drop stored data', async () => {
    const site = siteOf(cluster, 'back');
    await site.deploy(await withCrd('back', '1'));
    await site.untilReady('1');
    await site.deploy(await withCrd('back', '2', { ...SIZE_AND_COLOUR, shape: { type: 'string' } }));
    await site.untilReady('2');
    await expect.poll(() => cluster.apply(widget('back', 'round', { shape: 'round' }))).toBeDefined();

    await site.set({ targetVersion: '1' });
    await site.untilReady('1');
    expect(await site.tags('db', 'api', 'web')).toEqual(['1', '1', '1']);
    expect((await cluster.get(widgetPath('back', 'round'))).spec).toEqual({ shape: 'round' });
    expect(await site.notices()).toContain('CRD widgets.back.example.com stays at its newer schema');

    await site.set({ allowDataLoss: ['widgets.back.example.com'] });
    await site.untilReady('1');
    expect([await fieldsOf('back'), await site.notices()]).toEqual([['colour', 'size'], '']);
  });

  it('rewrites stored resources before their version is dropped', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'moving');
    await site.deploy(await withCrd('moving', '1', SIZE_AND_COLOUR, ['v1alpha1']));
    await site.untilReady('1');
    await cluster.apply(['a', 'b', 'c'].map((name) => widget('moving', name, { size: 7 }, 'v1alpha1')));
    const { uid } = (await cluster.get(widgetPath('moving', 'a', 'v1alpha1'))).metadata;

    const writes = await site.writesFromNow();
    await site.deploy(await withCrd('moving', '2', SIZE_AND_COLOUR, ['v1']));
    await site.untilReady('2');
    expect((await crdOf('moving')).status.storedVersions).toEqual(['v1']);
    expect(await cluster.get(widgetPath('moving', 'a'))).toMatchObject({ metadata: { uid }, spec: { size: 7 } });
    const order = (await writes()).map(({ resource, subresource }) => `${resource}/${subresource ?? ''}`);
    expect(order.lastIndexOf('widgets/')).toBeLessThan(order.indexOf('customresourcedefinitions/status'));
    const etcd = await run('etcdctl', [
      '--endpoints',
      cluster.etcd,
      'get',
      '--prefix',
      '/registry/moving.example.com/',
      '--print-value-only',
    ]);
    expect(
      etcd.stdout
        .trim()
        .split(/\n+/)
        .map((line) => JSON.parse(line).apiVersion),
    ).toEqual(Array(3).fill('moving.example.com/v1'));

    // Server-side apply fails on a resource whose managedFields name a version that is gone, even if it was never stored.
    await cluster.apply(widget('moving', 'a', { size: 8 }));
    await site.deploy(await withCrd('moving', '3', SIZE_AND_COLOUR, ['v2', 'v1']));
    await site.untilReady('3');
    await expect.poll(() => cluster.apply(widget('moving', 'b', { size: 8 }, 'v2'))).toBeDefined();
    await site.deploy(await withCrd('moving', '4', SIZE_AND_COLOUR, ['v1']));
    await site.untilReady('4');
    expect((await cluster.get(widgetPath('moving', 'b'))).metadata.managedFields).toMatchObject([
      { apiVersion: 'moving.example.com/v1' },
    ]);
  });

  it('clears a dropped conversion webhook before its Service goes', async () => {
    const site = siteOf(cluster, 'convert');
    const service = {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'hook' },
      spec: { selector: { app: 'api' }, ports: [{ port: 443 }] },
    };
    const certificate = {
      apiVersion: 'cert-manager.io/v1',
      kind: 'Certificate',
      metadata: { name: 'hook' },
      spec: { secretName: 'hook', dnsNames: ['hook.convert.svc'], issuerRef: { name: 'own' } },
    };
    const issuer = {
      apiVersion: 'cert-manager.io/v1',
      kind: 'Issuer',
      metadata: { name: 'own' },
      spec: { selfSigned: {} },
    };
    const webhook = {
      conversionReviewVersions: ['v1'],
      clientConfig: { service: { namespace: 'convert', name: 'hook' } },
    };
    const crd: any = widgetCrd('convert', SIZE_AND_COLOUR, ['v1'], { conversion: { strategy: 'Webhook', webhook } });
    const hooks = (...names: string[]): any => webhooks('convert', ...names);
    const injected = (object: any) => ({
      ...object,
      metadata: { ...object.metadata, annotations: { 'cert-manager.io/inject-ca-from': 'convert/hook' } },
    });
    const common = [deployment('api'), certificate, issuer];
    await site.apply(
      await payloadOf('convert', '1', {
        api: { objects: [...common, service, injected(crd), injected(hooks('a', 'b'))] },
      }),
    );
    expect((await crdOf('convert')).spec.conversion.webhook.clientConfig.caBundle).toBeTruthy();
    const without = await payloadOf('convert', '0', { api: { objects: common } });
    expect((await site.run('plan', '--payload', without)).stdout).toContain(
      'is kept without the operator that served its conversion webhook',
    );

    const writes = await site.writesFromNow();
    await site.apply(
      await payloadOf('convert', '2', { api: { objects: [...common, widgetCrd('convert'), injected(hooks('b'))] } }),
    );
    expect((await crdOf('convert')).spec.conversion).toEqual({ strategy: 'None' });
    expect((await cluster.get(`${WEBHOOKS}/convert`)).webhooks).toMatchObject([
      { name: 'b.example.com', clientConfig: { caBundle: expect.any(String) } },
    ]);
    expect((await writes()).filter(isPayloadWrite).at(-1)).toMatchObject({ verb: 'delete', resource: 'services' });
  });
});

describe('an immutable change', () => {
  it('recreates a Deployment and a binding, and switches to the Recreate strategy in place', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'fixed');
    const roles = [role('first'), role('second')];
    await site.deploy(
      await payloadOf('fixed', '1', {
        api: { objects: [deployment('api'), deployment('solo'), ...roles, binding('api', 'first')] },
      }),
    );
    await site.untilReady('1');
    const solo = await site.get('deployments', 'solo');

    const selector = { matchLabels: { app: 'api', release: 'stable' } };
    const changed = [
      deployment('api', { spec: { selector } }),
      deployment('solo', { spec: { strategy: { type: 'Recreate' } } }),
    ];
    const next = await payloadOf('fixed', '2', { api: { objects: [...changed, ...roles, binding('api', 'second')] } });
    expect((await site.run('plan', '--payload', next)).stdout).toMatch(
      /recreate RoleBinding fixed\/api[^]*recreate Deployment fixed\/api/,
    );
    await site.deploy(next);
    await site.untilReady('2');
    expect((await site.get('deployments', 'api')).spec.selector).toEqual(selector);
    expect((await site.get('rolebindings', 'api')).roleRef.name).toBe('second');
    expect(await site.get('deployments', 'solo')).toMatchObject({
      metadata: { uid: solo.metadata.uid },
      spec: { strategy: { type: 'Recreate' } },
    });
  });

  it('deletes nothing whose successor admission would refuse', async () => {
    const site = siteOf(cluster, 'policed');
    const version = (tag: string, more = {}) =>
      payloadOf('policed', tag, { api: { objects: [deployment('api', { tag, ...more })] } });
    await site.apply(await version('1'));
    const policy = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'no-new' } };
    const rule = { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['deployments'] };
    const validations = [{ expression: "request.namespace != 'policed'", message: 'frozen' }];
    await cluster.apply([
      {
        ...policy,
        kind: 'ValidatingAdmissionPolicy',
        spec: { matchConstraints: { resourceRules: [rule] }, validations },
      },
      {
        ...policy,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: 'no-new', validationActions: ['Deny'] },
      },
    ]);
    await expect
      .poll(() => site.kubectl('create', 'deployment', 'probe', '--image=a', '--dry-run=server').catch(String))
      .toContain('frozen');
    const selector = { matchLabels: { app: 'api', release: 'stable' } };
    const result = await site.run('apply', '--payload', await version('2', { spec: { selector } }));
    expect([result.code, result.stderr, await site.tags('api')]).toEqual([1, expect.stringContaining('frozen'), ['1']]);
  });

  it('is reported where the object holds data', async () => {
    const site = siteOf(cluster, 'claimed');
    const version = (tag: string, mode: string) => {
      const spec = { accessModes: [mode], resources: { requests: { storage: '1Gi' } } };
      return payloadOf('claimed', tag, {
        db: { objects: [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec }] },
      });
    };
    await site.apply(await version('1', 'ReadWriteOnce'));
    const { uid } = (await site.get('persistentvolumeclaims', 'data')).metadata;
    const result = await site.run('apply', '--payload', await version('2', 'ReadWriteMany'));
    expect([result.code, result.stderr]).toEqual([1, expect.stringContaining('It holds data, so it is not recreated')]);
    expect((await site.get('persistentvolumeclaims', 'data')).metadata).toMatchObject({ uid });
  });
});
