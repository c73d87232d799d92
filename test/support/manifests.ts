import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { generate } from '../../generator/generate.ts';
import { scratch } from './cli.ts';

export const CERT_DIR = '/tmp/k8s-webhook-server/serving-certs';
const RBAC = 'rbac.authorization.k8s.io';

export const yaml = (...objects) => objects.map(stringifyYaml).join('---\n');
export const readObjects = (file): any[] => parseYaml(readFileSync(file, 'utf8'), file).map(({ value }) => value);

export const object = (apiVersion, kind, name, rest: any = {}) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, ...rest.metadata },
});
export const inNamespace = (namespace, ...objects) =>
  objects.map((one) => ({ ...one, metadata: { ...one.metadata, namespace } }));
export const configMap = (name, data = {}) => object('v1', 'ConfigMap', name, { data });
export const role = (kind, name, rest = {}) => object(`${RBAC}/v1`, kind, name, { rules: [], ...rest });
export const binding = (kind, name, ...subjects) =>
  object(`${RBAC}/v1`, kind, name, {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subjects: subjects.map(([account, namespace]) => ({ kind: 'ServiceAccount', name: account, namespace })),
  });

export const service = (name, app, rest = {}) =>
  object('v1', 'Service', name, { spec: { selector: { app }, ports: [{ port: 443, targetPort: 9443 }] }, ...rest });

export function deployment(name, container = {}, pod = {}) {
  const containers = [{ name: 'manager', image: `registry.example.com/${name}:v1`, ...container }];
  const template = { metadata: { labels: { app: name } }, spec: { containers, ...pod } };
  return object('apps/v1', 'Deployment', name, { spec: { selector: { matchLabels: { app: name } }, template } });
}

/** A Deployment as kubebuilder scaffolds one that serves webhooks. */
export const webhookServer = (name, secret: any = { secretName: 'webhook-server-cert' }) =>
  deployment(
    name,
    {
      args: ['--leader-elect', `--webhook-cert-path=${CERT_DIR}`],
      volumeMounts: [{ name: 'cert', mountPath: CERT_DIR }],
    },
    { volumes: [{ name: 'cert', secret }] },
  );

export const webhooks = (name, clientConfig, rest = {}) =>
  object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
    webhooks: [{ name: `${name}.example.com`, admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig }],
    ...rest,
  });

export function crd(kind, { versions = ['v1'], schema = {}, ...spec }: any = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, ...schema };
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.example.com`, {
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: versions.map((name, i) => ({ name, served: true, storage: i === 0, schema: { openAPIV3Schema } })),
      ...spec,
    },
  });
}

export function csv(name, { deployments = [deployment(name)], install = {}, modes, ...spec }: any = {}) {
  const installModes = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
    type,
    supported: modes?.includes(type) ?? true,
  }));
  const entries = deployments.map((one) => ({ name: one.metadata.name, spec: one.spec }));
  return object('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', `${name}.v1.0.0`, {
    spec: {
      version: '1.0.0',
      installModes,
      install: { strategy: 'deployment', spec: { deployments: entries, ...install } },
      ...spec,
    },
  });
}

export const webhookDefinition = (deploymentName, rest = {}) => ({
  type: 'ValidatingAdmissionWebhook',
  generateName: `${deploymentName}.example.com`,
  deploymentName,
  containerPort: 443,
  targetPort: 9443,
  webhookPath: '/validate',
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  ...rest,
});

/** A project in which each operator has a folder of its name, with its `objects` in one file. */
export function project(operators: Record<string, any>, { files = {}, ...config }: any = {}) {
  const entries = Object.entries(operators).map(([name, entry]) => ({
    name,
    ...(Array.isArray(entry) ? { objects: entry } : entry),
  }));
  const listed = entries.map(({ objects: _objects, ...settings }) => ({
    source: { path: settings.name },
    ...settings,
  }));
  const sources = entries
    .filter(({ objects }) => objects)
    .map(({ name, objects }) => [`${name}/all.yaml`, yaml(...objects)]);
  return scratch({
    'bindata.yaml': yaml({ name: 'test', ...config, operators: listed }),
    ...Object.fromEntries(sources),
    ...files,
  });
}

/** Generates in this process, and reads the payload back from its files. */
export async function generateIn(folder, options = {}) {
  const result = await generate({ config: join(folder, 'bindata.yaml'), cacheDir: join(folder, '.cache'), ...options });
  const objects = result.index.objects.map(({ file }) => readObjects(join(result.output, file))[0]);
  const all = (kind) => objects.filter((one) => one.kind === kind);
  return {
    ...result,
    objects,
    all,
    names: (kind) => all(kind).map(({ metadata }) => metadata.name),
    get: (kind, name?) => all(kind).find(({ metadata }) => (name ?? metadata.name) === metadata.name),
    pod: (name) => all('Deployment').find(({ metadata }) => metadata.name === name).spec.template.spec,
    entry: (kind, name?) => result.index.objects.find((one) => one.kind === kind && (name ?? one.name) === one.name),
    messages: result.warnings.map(({ message }) => message),
  };
}

export const generated = (operators, config?) => generateIn(project(operators, config));
