import installationSchema from '../../schemas/installation.schema.json' with { type: 'json' };
import rolloutSchema from '../../schemas/rollout.schema.json' with { type: 'json' };
import { entriesOf, isObject, type Json, type JsonObject } from '../json/json.ts';
import { conventionalResource, CRD, INSTALLATION, ROLLOUT, type Kind } from '../kube/kinds.ts';
import { groupOf, type KubeObject, type ObjectRef } from '../kube/object.ts';
import { KEEP_ANNOTATIONS } from '../kube/retention.ts';

/** Raised whenever our own CRDs gain a field, so that an older program never replaces them with ones that lack it. */
export const API_FORMAT = 2;
export const API_FORMAT_ANNOTATION = 'bindata.dev/format-version';

export const INSTALLATION_CRD: ObjectRef = { ...CRD, name: 'installations.bindata.dev' };

const column = (name: string, jsonPath: string, type = 'string'): JsonObject => ({ name, type, jsonPath });
const ready = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;
const COMMON_COLUMNS = [
  column('Ready', ready('status')),
  column('Status', ready('message')),
  column('Age', '.metadata.creationTimestamp', 'date'),
];

/** The Installation and Rollout CRDs, which all Installations in a cluster share. */
export function ownCrds(): KubeObject[] {
  return [
    crdOf(INSTALLATION, installationSchema as Json, [
      column('Deployed', '.status.deployedVersion'),
      column('Available', '.status.availableVersion'),
    ]),
    crdOf(ROLLOUT, rolloutSchema as Json, [column('Installation', '.spec.installation')]),
  ];
}

function crdOf(kind: Kind, schema: Json, columns: readonly JsonObject[]): KubeObject {
  const [group, plural] = [groupOf(kind), conventionalResource(kind)];
  const version = {
    name: kind.apiVersion.slice(group.length + 1),
    served: true,
    storage: true,
    subresources: { status: {} },
    additionalPrinterColumns: [...columns, ...COMMON_COLUMNS],
    schema: { openAPIV3Schema: structural(schema) },
  };
  return {
    ...CRD,
    metadata: {
      name: `${plural}.${group}`,
      annotations: { ...KEEP_ANNOTATIONS, [API_FORMAT_ANNOTATION]: `${API_FORMAT}` },
    },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind: kind.kind, plural, singular: kind.kind.toLowerCase(), categories: ['bindata'] },
      versions: [version],
    },
  };
}

/** Titles only name the generated types. No field of ours is called `title`. */
function structural(schema: Json): Json {
  if (!isObject(schema)) return schema;
  const kept = entriesOf(schema).filter(([key]) => key !== '$schema' && key !== 'title');
  return Object.fromEntries(kept.map(([key, value]) => [key, structural(value)]));
}
