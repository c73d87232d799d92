import type { JsonObject } from '../../core/json/json.ts';
import { lastFields } from '../../core/kube/emptied.ts';
import { describeField, withValueAt } from '../../core/kube/field-sets.ts';
import { isBuiltIn, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { fields, mappings } from '../../core/json/view.ts';
import { contentOf, leftoversOf, type Desired, type Write } from '../model/change.ts';

/** Fields that an apply cannot remove without the server refusing it. */
export type Removal = {
  readonly paths: readonly string[];
  readonly patch: JsonObject;
  readonly why: string;
  /** What a refusal would name, where that is not the paths. */
  readonly refusedAt?: readonly string[];
};

const configurationView = fields({ webhooks: mappings });

function departedWebhooks(live: KubeObject, desired: Desired): Removal | undefined {
  const wanted = configurationView(contentOf(desired)).webhooks.map((webhook) => webhook['name']);
  const { webhooks } = configurationView(live);
  const isStaying = (webhook: JsonObject): boolean => wanted.includes(webhook['name']);
  if (webhooks.every(isStaying)) return undefined;
  return {
    paths: webhooks.flatMap((webhook, place) => (isStaying(webhook) ? [] : `webhooks[${place}]`)),
    patch: { metadata: { resourceVersion: metadataOf(live).resourceVersion }, webhooks: webhooks.filter(isStaying) },
    why: 'the payload no longer has it, and an injected CA would keep part of it alive',
  };
}

/** A merge patch cannot reach into a list. */
function emptiedMappings(live: KubeObject, desired: Desired): Removal | undefined {
  const paths = lastFields(live, contentOf(desired)).filter(
    (path) => path[0] !== 'f:metadata' && path.every((member) => member.startsWith('f:')),
  );
  if (paths.length === 0) return undefined;
  return {
    paths: paths.map(describeField),
    refusedAt: paths.map((path) => describeField(path.slice(0, -1))),
    patch: paths.reduce<JsonObject>((patch, path) => withValueAt(patch, path, null), {}),
    why: 'the payload has an empty mapping there, which an apply would turn into null',
  };
}

export function removalBefore({ live, desired }: Write): Removal | undefined {
  if (live && !isBuiltIn(live)) return emptiedMappings(live, desired);
  return live && isKind(live, ...WEBHOOK_CONFIGURATIONS) ? departedWebhooks(live, desired) : undefined;
}

/** Of the fields for which the server has refused a dry run, those that no earlier step will have cleared by then. */
export function stillRefused(write: Write, refused: readonly string[]): string[] {
  const removal = removalBefore(write);
  const cleared = [
    ...(removal?.refusedAt ?? removal?.paths ?? []),
    ...leftoversOf(write).flatMap((it) => it.refusedAt ?? []),
  ];
  return refused.filter((path) => !cleared.some((prefix) => path === prefix || path.startsWith(`${prefix}.`)));
}
