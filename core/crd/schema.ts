import { entriesOf, isObject, type JsonObject } from '../json/json.ts';
import { anything, fields, flag, list, listOf, mapping, number, text, texts } from '../json/view.ts';
import { withDefault, withJson, type Viewed } from '../json/view.ts';
import type { KubeObject } from '../kube/object.ts';

export type CrdVersion = {
  readonly name: string;
  readonly served: boolean;
  readonly storage: boolean;
  readonly schema: JsonObject;
  readonly subresources: JsonObject;
  /** False with `spec.preserveUnknownFields`, under which the schema only validates. */
  readonly prunes: boolean;
};

/** The schema of a value that is stored as it comes. */
const ANYTHING: JsonObject = { 'x-kubernetes-preserve-unknown-fields': true };

const holderView = fields({ openAPIV3Schema: mapping });
const versionView = fields({ name: text, served: flag, storage: flag, schema: holderView, subresources: mapping });
const versionsView = fields({
  spec: fields({
    versions: listOf(versionView),
    version: text,
    validation: holderView,
    subresources: mapping,
    preserveUnknownFields: flag,
  }),
});

/** Also reads v1beta1, where versions may share a schema, a sole one need not be listed, and pruning is opt-in. */
export function versionsOf(crd: KubeObject): CrdVersion[] {
  const { versions: listed, version: sole, validation, subresources, preserveUnknownFields } = versionsView(crd).spec;
  const versions = listed.length === 0 && sole ? [versionView({ name: sole, served: true, storage: true })] : listed;
  return versions.map((version) => ({
    name: version.name ?? '',
    served: version.served === true,
    storage: version.storage === true,
    schema: version.schema.openAPIV3Schema ?? validation.openAPIV3Schema ?? ANYTHING,
    subresources: version.subresources ?? subresources ?? {},
    prunes: !(preserveUnknownFields ?? crd.apiVersion === 'apiextensions.k8s.io/v1beta1'),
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
});

/** What one level of a schema asks of its value. */
export const keywordsView = withJson({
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
  'x-kubernetes-validations': listOf(fields({ rule: withDefault(text, ''), optionalOldSelf: flag })),
});

export type StructureView = Viewed<typeof structureView>;
export type KeywordsView = Viewed<typeof keywordsView>;

export function fieldsOf({ properties }: StructureView): [string, JsonObject][] {
  return entriesOf(properties).filter((entry): entry is [string, JsonObject] => isObject(entry[1]));
}
