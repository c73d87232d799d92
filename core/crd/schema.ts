import { at, entriesOf, isObject, objectAt, objectsAt, stringAt, type JsonObject } from '../json/json.ts';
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

/** Also reads v1beta1, where the versions may share one schema and a sole version need not be listed. */
export function versionsOf(crd: KubeObject): CrdVersion[] {
  const listed = objectsAt(crd, 'spec', 'versions');
  const sole = stringAt(crd, 'spec', 'version');
  const versions = listed.length === 0 && sole ? [{ name: sole, served: true, storage: true }] : listed;
  return versions.map((version) => ({
    name: stringAt(version, 'name') ?? '',
    served: at(version, 'served') === true,
    storage: at(version, 'storage') === true,
    schema:
      objectAt(version, 'schema', 'openAPIV3Schema') ??
      objectAt(crd, 'spec', 'validation', 'openAPIV3Schema') ??
      ANYTHING,
    subresources: objectAt(version, 'subresources') ?? objectAt(crd, 'spec', 'subresources') ?? {},
  }));
}

export function fieldsOf(schema: JsonObject): [string, JsonObject][] {
  return entriesOf(objectAt(schema, 'properties')).filter((entry): entry is [string, JsonObject] => isObject(entry[1]));
}

/** The schema that governs the fields which `properties` does not list, or undefined if they are pruned. */
export function unlistedOf(schema: JsonObject): JsonObject | undefined {
  const keepsAll = schema['x-kubernetes-preserve-unknown-fields'] === true || schema['additionalProperties'] === true;
  return objectAt(schema, 'additionalProperties') ?? (keepsAll ? ANYTHING : undefined);
}

/** Paths read `spec.ports[].name` for the items of a list, and `spec.labels.*` for the values of a map. */
export const fieldPath = (parent: string, name: string): string => (parent === '' ? name : `${parent}.${name}`);
export const itemsPath = (parent: string): string => `${parent}[]`;
export const valuesPath = (parent: string): string => fieldPath(parent, '*');
