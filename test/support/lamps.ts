import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Olm } from '../../scripts/cluster/olm-stand-in.ts';
import { bindata, scratch } from './cli.ts';
import type { TestCluster } from './cluster.ts';
import { serveFromPods } from './pod-webhook.ts';
import { deployment, role } from './product.ts';
import { CRDS, siteOf } from './site.ts';

export const OLM_API = '/apis/operators.coreos.com/v1alpha1';

export type Lamp = { webhooks?: ('conversion' | 'admission')[]; isPlain?: boolean; version?: string; spec?: object };

/** The manifests of a bundle whose Lamps have `colour` in v1 and `hue` in v2. A plain one has no permissions. */
export function lampBundle(name: string, options: Lamp = {}): any[] {
  const { webhooks = ['conversion', 'admission'], isPlain, version = '1.0.0' } = options;
  const group = `${name}.example.test`;
  const crd = `lamps.${group}`;
  const schemaOf = (field: string) => ({
    openAPIV3Schema: {
      type: 'object',
      properties: { spec: { type: 'object', properties: { [field]: { type: 'string' } } } },
    },
  });
  const served = { deploymentName: name, containerPort: 9443, sideEffects: 'None', admissionReviewVersions: ['v1'] };
  const definitions = {
    conversion: {
      type: 'ConversionWebhook',
      generateName: `c.${group}`,
      conversionCRDs: [crd],
      webhookPath: '/convert',
    },
    admission: {
      type: 'ValidatingAdmissionWebhook',
      generateName: `v.${group}`,
      webhookPath: '/validate',
      rules: [{ apiGroups: [group], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['lamps'] }],
    },
  };
  const may = (resource: string) => (isPlain ? [] : [{ serviceAccountName: name, rules: role('', resource).rules }]);
  const { spec } = deployment(name, { tag: version, pod: isPlain ? {} : { serviceAccountName: name } });
  const converts = webhooks.includes('conversion');
  return [
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: crd },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Lamp', plural: 'lamps' },
        versions: [
          { name: 'v1', served: true, storage: true, schema: schemaOf('colour') },
          ...(converts ? [{ name: 'v2', served: true, storage: false, schema: schemaOf('hue') }] : []),
        ],
      },
    },
    {
      apiVersion: 'operators.coreos.com/v1alpha1',
      kind: 'ClusterServiceVersion',
      metadata: { name: `${name}.v${version}` },
      spec: {
        displayName: 'Lamp',
        version,
        installModes: ['AllNamespaces', ...(converts ? [] : ['SingleNamespace'])].map((type) => ({
          type,
          supported: true,
        })),
        customresourcedefinitions: { owned: [{ name: crd, kind: 'Lamp', version: 'v1' }] },
        install: {
          strategy: 'deployment',
          spec: { deployments: [{ name, spec }], permissions: may('configmaps'), clusterPermissions: may('nodes') },
        },
        webhookdefinitions: webhooks.map((webhook) => ({ ...served, ...definitions[webhook] })),
        ...options.spec,
      },
    },
  ];
}

/** Generates a payload from these bundles with the real program, and gives its folder. */
export async function payloadFrom(name: string, bundles: Record<string, any[]>, config: any = {}) {
  const entries = Object.entries(bundles);
  const operators = entries.map(([it]) => ({ name: it, source: { path: `${it}.json` }, ...config.operators?.[it] }));
  const folder = scratch({
    'bindata.yaml': JSON.stringify({ name, version: '1', namespace: name, ...config, operators }),
    ...Object.fromEntries(
      entries.map(([it, items]) => [`${it}.json`, JSON.stringify({ apiVersion: 'v1', kind: 'List', items })]),
    ),
  });
  const generated = await bindata(['generate'], { cwd: folder });
  expect(generated.code, generated.stderr).toBe(0);
  return join(folder, 'bindata');
}

function convert(lamp: any, apiVersion: string) {
  const { colour, hue } = lamp.spec ?? {};
  return { ...lamp, spec: apiVersion.endsWith('v1') ? { colour: colour ?? hue } : { hue: hue ?? colour } };
}

/** Has OLM run the bundle in a namespace of its name, with its webhooks served and one Lamp stored. */
export async function lampsUnderOlm(cluster: TestCluster, olm: Olm, name: string, bundle = lampBundle(name)) {
  const site = siteOf(cluster, name);
  await serveFromPods(cluster, name, `${name}-service`, { convert });
  await olm.install(name, bundle, name);
  const lampIn = (version: string) => `/apis/${name}.example.test/${version}/namespaces/default/lamps/desk`;
  const lamp = {
    apiVersion: `${name}.example.test/v1`,
    kind: 'Lamp',
    metadata: { name: 'desk' },
    spec: { colour: 'red' },
  };
  await expect
    .poll(() => cluster.request('POST', lampIn('v1').replace('/desk', ''), lamp))
    .toMatchObject({ status: 201 });

  // Once its webhook is no longer served, the API server would try to convert it again and again.
  onTestFinished(async () => {
    await cluster.request('DELETE', lampIn('v1'));
  });

  const crd = () => cluster.get(`${CRDS}/lamps.${name}.example.test`);
  const uids = async () =>
    (
      await Promise.all([
        crd(),
        cluster.get(lampIn('v1')),
        site.get('deployments', name),
        site.get('services', `${name}-service`),
      ])
    ).map((object) => object?.metadata.uid);
  const before = await uids();
  return {
    ...site,
    lampIn,
    crd,
    csvPath: `${OLM_API}/namespaces/${name}/clusterserviceversions/${name}.v1.0.0`,
    subscriptionPath: `${OLM_API}/namespaces/${name}/subscriptions/${name}`,

    /** A write through the other version is what empties a Lamp while conversion is off. */
    async expectIntact() {
      expect((await crd()).spec.conversion.strategy).toBe('Webhook');
      const label = { metadata: { labels: { team: String(Date.now()) } } };
      await expect.poll(() => cluster.request('PATCH', lampIn('v2'), label)).toMatchObject({ status: 200 });
      expect((await cluster.get(lampIn('v1'))).spec).toEqual({ colour: 'red' });
      expect(await uids()).toEqual(before);
    },
  };
}

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const COLLECTIONS = [
  ...['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'].map((it) => `${RBAC}/${it}`),
  ...['secrets', 'services', 'serviceaccounts'].map((it) => `/api/v1/${it}`),
  ...['subscriptions', 'clusterserviceversions', 'installplans'].map((it) => `${OLM_API}/${it}`),
  '/apis/operators.coreos.com/v2/operatorconditions',
  '/apis/operators.coreos.com/v1/operators',
  '/apis/apps/v1/deployments',
  '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations',
  CRDS,
];

/** What is left of OLM's for this package, or still bears a trace of OLM or of the migration. */
export async function tracesOfOlm(cluster: TestCluster, name: string) {
  const accept = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
  const found = await Promise.all(
    COLLECTIONS.map(async (path) =>
      ((await cluster.request('GET', path, undefined, { accept })).body.items ?? [])
        .map(({ metadata }: any) => metadata)
        .filter((it: any) =>
          new RegExp(String.raw`\b${name}\b`).test(
            it.labels?.['olm.copiedFrom'] ? it.name : `${it.namespace} ${it.name}`,
          ),
        )
        .filter(({ labels, ownerReferences }: any) =>
          /olm\.(managed|owner)|operators\.coreos\.com|left-by-olm/.test(
            JSON.stringify([path, labels, ownerReferences]),
          ),
        )
        .map((it: any) => `${path.replace(/.*\//, '')}/${it.name}`),
    ),
  );
  return found.flat();
}
