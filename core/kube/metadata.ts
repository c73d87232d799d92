import type { Json } from '../json/json.ts';
import { fields, listOf, number, text, texts, withDefault, type Viewed } from '../json/view.ts';

const word = withDefault(text, '');
const metadataView = fields({
  metadata: fields({
    uid: text,
    resourceVersion: text,
    generation: number,
    creationTimestamp: text,
    deletionTimestamp: text,
    finalizers: texts,
    ownerReferences: listOf(fields({ apiVersion: word, kind: word, name: word, uid: word })),
  }),
});

export type MetadataView = Viewed<typeof metadataView>['metadata'];

/** What the API server keeps about every object. */
export const metadataOf = (object: Json | undefined): MetadataView => metadataView(object).metadata;

export const uidOf = (object: Json | undefined): string | undefined => metadataOf(object).uid;

export const isTerminating = (object: Json | undefined): boolean => metadataOf(object).deletionTimestamp !== undefined;

const conditionView = fields({
  type: text,
  status: text,
  reason: text,
  message: text,
  observedGeneration: number,
  lastTransitionTime: text,
  lastUpdateTime: text,
});
const statusView = fields({ status: fields({ observedGeneration: number, conditions: listOf(conditionView) }) });

export type ConditionView = Viewed<typeof conditionView>;

/** The part of a status that Kubernetes' conventions give every kind. */
export const conventionalStatusOf = (object: Json | undefined): Viewed<typeof statusView>['status'] =>
  statusView(object).status;

export function conditionOf(object: Json | undefined, type: string): ConditionView | undefined {
  return conventionalStatusOf(object).conditions.find((condition) => condition.type === type);
}
