/** What the API server does to the apiVersion, kind and metadata of an embedded resource. */
import { entriesOf, isObject, type Json, type JsonObject, type Path } from '../json/json.ts';
import { fields, flag, listOf, number, text, textMap, texts, withDefault } from '../json/view.ts';
import { isDns1035Label, isDns1123Label, isLabelValue, isQualifiedName } from './go/names.ts';
import { parseTime } from './go/time.ts';
import { hasType, isWhole } from './keywords.ts';
import { OBJECT_META } from './object-meta.ts';
import type { Structural } from './structural.ts';

function unmarshals(value: Json, schema: Structural | undefined): boolean {
  if (value === null || !schema) return true;
  if (!hasType(value, schema)) return false;
  if (Array.isArray(value)) return value.every((item) => unmarshals(item, schema.items));
  if (isObject(value)) return entriesOf(value).every(([name, field]) => unmarshals(field, schema.field(name)));
  if (typeof value === 'string') return !schema.keywords.format || parseTime(value) !== undefined;
  return schema.type !== 'integer' || isWhole(value);
}

/** The places that are dropped whole, since they cannot be read into Go's types. */
export function malformedIn(resource: JsonObject): Path[] {
  const { metadata } = resource;
  const isMalformed = ([name, value]: [string, Json]): boolean => !unmarshals(value, OBJECT_META.field(name));
  return [
    ...['apiVersion', 'kind']
      .filter((name) => resource[name] !== undefined && typeof resource[name] !== 'string')
      .map((name) => [name]),
    ...(isObject(metadata) ? entriesOf(metadata).filter(isMalformed) : []).map(([name]) => ['metadata', name]),
  ];
}

const word = withDefault(text, '');
const resourceView = fields({
  apiVersion: word,
  kind: word,
  metadata: fields({
    name: word,
    generateName: word,
    namespace: word,
    generation: withDefault(number, 0),
    labels: textMap,
    annotations: textMap,
    finalizers: texts,
    ownerReferences: listOf(fields({ apiVersion: word, kind: word, name: word, uid: word, controller: flag })),
    managedFields: listOf(fields({ operation: word, fieldsType: word })),
  }),
});

type Metadata = ReturnType<typeof resourceView>['metadata'];

const ANNOTATION_BYTES = 256 * 1024;

const isValidOwner = ({ apiVersion, kind, name, uid }: Metadata['ownerReferences'][number]): boolean =>
  /^([^/]*\/)?[^/]+$/.test(apiVersion) && ![kind, name, uid].includes('') && `${apiVersion} ${kind}` !== 'v1 Event';

const METADATA_RULES: { readonly [Name in keyof Metadata]: (metadata: Metadata) => boolean } = {
  name: ({ name }) => !/^\.\.?$|[/%]/.test(name),
  generateName: ({ generateName }) => !/[/%]/.test(generateName),
  namespace: ({ namespace }) => namespace === '' || isDns1123Label(namespace),
  generation: ({ generation }) => generation >= 0,
  labels: ({ labels }) => [...labels].every(([key, value]) => isQualifiedName(key) && isLabelValue(value)),
  annotations: ({ annotations }) =>
    [...annotations.keys()].every((key) => isQualifiedName(key.toLowerCase())) &&
    Buffer.byteLength([...annotations].flat().join('')) <= ANNOTATION_BYTES,
  finalizers: ({ finalizers }) =>
    finalizers.every(isQualifiedName) && !['orphan', 'foregroundDeletion'].every((one) => finalizers.includes(one)),
  ownerReferences: ({ ownerReferences: owners }) =>
    owners.every(isValidOwner) && owners.filter(({ controller }) => controller).length <= 1,
  managedFields: ({ managedFields }) =>
    managedFields.every((entry) => /^(Apply|Update)$/.test(entry.operation) && /^(FieldsV1)?$/.test(entry.fieldsType)),
};

/** The places for which the server refuses an embedded resource. */
export function invalidIn(resource: JsonObject): Path[] {
  const { apiVersion, kind, metadata } = resourceView(resource);
  return [
    ...(apiVersion !== '' && apiVersion.split('/').length <= 2 ? [] : [['apiVersion']]),
    ...(isDns1035Label(kind.toLowerCase()) ? [] : [['kind']]),
    ...(isObject(resource['metadata'] ?? {}) ? [] : [['metadata']]),
    ...Object.entries(METADATA_RULES)
      .filter(([, isValid]) => !isValid(metadata))
      .map(([name]) => ['metadata', name]),
  ];
}
