import { objectAt, stringAt, type Json, type JsonObject } from '../json/json.ts';
import { fields, text } from '../json/view.ts';

export type Metadata = JsonObject & { name: string; namespace?: string };

/** Any Kubernetes object. It stays unstructured, so no field is ever dropped. */
export type KubeObject = JsonObject & { apiVersion: string; kind: string; metadata: Metadata };

/** Enough to address an object. */
export type ObjectRef = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
};

type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

const objectView = fields({ apiVersion: text, kind: text, metadata: fields({ name: text }) });

export function isKubeObject(value: Json | undefined): value is KubeObject {
  const { apiVersion, kind, metadata } = objectView(value);
  return Boolean(apiVersion && kind && metadata.name);
}

export function groupOf({ apiVersion }: Pick<ObjectRef, 'apiVersion'>): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** `Deployment.apps`, or `Service` in the core group. Kinds alone are not unique across groups. */
export function groupKindOf(object: Typed): string {
  const group = groupOf(object);
  return group === '' ? object.kind : `${object.kind}.${group}`;
}

export function isKind(object: Typed, ...kinds: readonly Typed[]): boolean {
  for (const kind of kinds) if (kind.kind === object.kind && groupOf(kind) === groupOf(object)) return true;
  return false;
}

export function refOf({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): ObjectRef {
  return namespace === undefined ? { apiVersion, kind, name } : { apiVersion, kind, namespace, name };
}

/** Group, kind, namespace and name. The API version is only a view of the same object. */
export function identityOf(ref: ObjectRef): string {
  return `${groupKindOf(ref)}/${ref.namespace ?? ''}/${ref.name}`;
}

export function qualifiedName({ namespace, name }: Pick<ObjectRef, 'namespace' | 'name'>): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

export function describeRef(ref: ObjectRef): string {
  return `${ref.kind} ${qualifiedName(ref)}`;
}

/** Undefined also where a manifest that has not been checked yet has something other than text there. */
export const namespaceOf = (object: Json | undefined): string | undefined => stringAt(object, 'metadata', 'namespace');

export const labelsOf = (object: Json | undefined): JsonObject => objectAt(object, 'metadata', 'labels') ?? {};

export const annotationsOf = (object: Json | undefined): JsonObject =>
  objectAt(object, 'metadata', 'annotations') ?? {};

export const labelOf = (object: Json | undefined, label: string): string | undefined => text(labelsOf(object)[label]);

export const annotationOf = (object: Json | undefined, annotation: string): string | undefined =>
  text(annotationsOf(object)[annotation]);
