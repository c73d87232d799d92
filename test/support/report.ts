import { sha256 } from '../../core/hash.ts';
import { refOf } from '../../core/kube/object.ts';
import { sealIndex } from '../../core/payload/payload.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { buildReport } from '../../report/build.ts';
import { totalsOf } from '../../report/findings/totals.ts';
import { SnapshotReader } from '../../report/input/snapshot.ts';
import { settingsOf } from '../../report/settings.ts';

export const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });
export const text = (rest = {}) => ({ type: 'string', ...rest });
/** A field of about this many bytes. */
export const heavy = (bytes, letter = 'x') => text({ pattern: letter.repeat(bytes) });

export const crd = (fields, plural = 'widgets') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.example.com` },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { plural, kind: plural.replace(/^./, (letter) => letter.toUpperCase()).replace(/s$/, '') },
    versions: [
      { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: object({ spec: object(fields) }) } },
    ],
  },
});

export const deployment = (pod = {}, labels = { app: 'manager' }) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'manager', namespace: 'ops' },
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'manager', image: 'example.com/m:v1' }], ...pod } },
  },
});

const RBAC = 'rbac.authorization.k8s.io';

export const rule = (resource, verbs, rest = {}) => ({ apiGroups: [''], resources: [resource], verbs, ...rest });

export const role = (name, rules, { namespace, labels, ...rest }: any = {}) => ({
  apiVersion: `${RBAC}/v1`,
  kind: namespace ? 'Role' : 'ClusterRole',
  metadata: { name, namespace, labels },
  rules,
  ...rest,
});

export const binding = (name, { namespace, kind = 'ClusterRole', subject }: any = {}) => ({
  apiVersion: `${RBAC}/v1`,
  kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
  metadata: { name, namespace },
  roleRef: { apiGroup: RBAC, kind, name },
  subjects: [subject ?? { kind: 'ServiceAccount', name: 'manager', namespace: 'ops' }],
});

export const yaml = (...objects) => objects.map(stringifyYaml).join('---\n');

function reportOn(before, after, options) {
  const reader = new SnapshotReader();
  const base = before && { name: 'main', ...reader.base(before) };
  const head = { name: 'crds', ...reader.head(after) };
  return { ...buildReport(head, base, settingsOf(options), options), ...totalsOf(head, base, new Map()) };
}

/** The report of two lists of objects, with no file or process involved. */
export function reportOf(before, after, options: any = {}) {
  const files = (objects) => ({
    place: 'crds',
    isFolder: true,
    contents: new Map([['all.yaml', Buffer.from(yaml(...objects))]]),
  });
  return reportOn(before && files(before), files(after), options);
}

/** A payload of the one operator `a`. `operator` and `entry` add to what its index says of that and of each object. */
function payloadFiles({ objects = [], operator, entry, ...rest }: any) {
  const contents = new Map<string, Buffer>(objects.map((one, i) => [`operators/a/${i}.yaml`, Buffer.from(yaml(one))]));
  const index = sealIndex({
    formatVersion: 2,
    name: 'shop',
    version: '1.0.0',
    namespace: 'ops',
    stages: [{ name: 'main', infrastructure: false }],
    operators: [
      { name: 'a', stage: 'main', namespace: 'ops', format: 'plain', source: { spec: {} }, images: [], ...operator },
    ],
    objects: [...contents].map(([file, bytes], i) => ({
      ...refOf(objects[i]),
      operator: 'a',
      phase: phaseOf(objects[i]),
      file,
      hash: sha256(bytes),
      ...entry,
    })),
    files: [],
    ...rest,
  });
  return { place: 'bindata', isFolder: true, contents: contents.set('index.json', Buffer.from(JSON.stringify(index))) };
}

export const payloadReportOf = (before, after) => reportOn(payloadFiles(before), payloadFiles(after), {});
