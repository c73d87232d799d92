import { entriesOf, isObject, type Json, type JsonObject } from '../json/json.ts';
import { anything, fields, flag, list, listOf, mapping, number, text, texts } from '../json/view.ts';
import { withDefault, withJson, type Viewed } from '../json/view.ts';
import type { KubeObject } from '../kube/object.ts';

export type CrdVersion = {
  readonly name: string;
  readonly served: boolean;
  readonly storage: boolean;
  readonly schema: JsonObject;
  readonly subresources: JsonObject;
};

/** The schema of a value that is stored as it comes. */
export const ANYTHING: JsonObject = { 'x-kubernetes-preserve-unknown-fields': true };

/** The API server keeps these in a resource whether or not its schema lists them. */
export const IMPLICIT_FIELDS = ['apiVersion', 'kind', 'metadata'];

const holderView = fields({ openAPIV3Schema: mapping });
const versionView = fields({ name: text, served: flag, storage: flag, schema: holderView, subresources: mapping });
const versionsView = fields({
  spec: fields({ versions: listOf(versionView), version: text, validation: holderView, subresources: mapping }),
});

/** Also reads v1beta1, where the versions may share one schema and a sole version need not be listed. */
export function versionsOf(crd: KubeObject): CrdVersion[] {
  const { versions: listed, version: sole, validation, subresources } = versionsView(crd).spec;
  const versions = listed.length === 0 && sole ? [versionView({ name: sole, served: true, storage: true })] : listed;
  return versions.map((version) => ({
    name: version.name ?? '',
    served: version.served === true,
    storage: version.storage === true,
    schema: version.schema.openAPIV3Schema ?? validation.openAPIV3Schema ?? ANYTHING,
    subresources: version.subresources ?? subresources ?? {},
  }));
}

/** What one level of a schema holds. The schemas below it stay unread, as a CRD may have tens of thousands. */
export const structureView = fields({
  properties: mapping,
  items: mapping,
  additionalProperties: anything,
  'x-kubernetes-preserve-unknown-fields': flag,
  'x-kubernetes-embedded-resource': flag,
  required: texts,
  default: anything,
});

/** What one level of a schema asks of its value. */
const keywordsView = withJson({
  type: text,
  'x-kubernetes-int-or-string': flag,
  enum: list,
  multipleOf: number,
  pattern: text,
  format: text,
  nullable: flag,
  default: anything,
  'x-kubernetes-list-type': text,
  'x-kubernetes-list-map-keys': texts,
  'x-kubernetes-map-type': text,
  'x-kubernetes-validations': listOf(fields({ rule: withDefault(text, '') })),
});

export type StructureView = Viewed<typeof structureView>;
export type KeywordsView = Viewed<typeof keywordsView>;

export type SchemaView = { readonly structure: StructureView; readonly keywords: KeywordsView };

export const schemaOf = (schema: JsonObject): SchemaView => ({
  structure: structureView(schema),
  keywords: keywordsView(schema),
});

export function fieldsOf({ properties }: StructureView): [string, JsonObject][] {
  return entriesOf(properties).filter((entry): entry is [string, JsonObject] => isObject(entry[1]));
}

/** The schema that `properties` lists for a field, which may be called `constructor`. */
export function listedField({ properties }: StructureView, name: string): JsonObject | undefined {
  return properties && Object.hasOwn(properties, name) ? mapping(properties[name]) : undefined;
}

export const defaultOfField = (schema: StructureView, name: string): Json | undefined =>
  structureView(listedField(schema, name)).default;

/** The schema that governs the fields which `properties` does not list, or undefined if they are pruned. */
export function unlistedOf(schema: StructureView): JsonObject | undefined {
  const keepsAll = schema['x-kubernetes-preserve-unknown-fields'] === true || schema.additionalProperties === true;
  return mapping(schema.additionalProperties) ?? (keepsAll ? ANYTHING : undefined);
}

/** Paths read `spec.ports[].name` for the items of a list, and `spec.labels.*` for the values of a map. */
export const fieldPath = (parent: string, name: string): string => (parent === '' ? name : `${parent}.${name}`);
export const itemsPath = (parent: string): string => `${parent}[]`;
export const valuesPath = (parent: string): string => fieldPath(parent, '*');
