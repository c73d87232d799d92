import type { JsonObject } from '../../core/json/json.ts';
import { DEPLOYMENT, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { workloadView } from '../../core/kube/workload-status.ts';
import { fields, mappings } from '../../core/json/view.ts';
import { contentOf, type Desired, type Write } from '../model/change.ts';

/** Fields that an apply cannot remove since they are not ours, and with which the server would refuse it. */
export type Removal = { readonly paths: readonly string[]; readonly patch: JsonObject; readonly why: string };

const strategyOf = (deployment: KubeObject): string | undefined => workloadView(deployment).spec.strategy.type;
const configurationView = fields({ webhooks: mappings });

function rollingUpdate(live: KubeObject, desired: Desired): Removal | undefined {
  if (strategyOf(contentOf(desired)) !== 'Recreate' || strategyOf(live) === 'Recreate') return undefined;
  return {
    paths: ['spec.strategy.rollingUpdate'],
    patch: { spec: { strategy: { type: 'Recreate', rollingUpdate: null } } },
    why: 'the server filled it in, and refuses it with the Recreate strategy',
  };
}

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

export function removalBefore({ live, desired }: Write): Removal | undefined {
  if (live && isKind(live, DEPLOYMENT)) return rollingUpdate(live, desired);
  return live && isKind(live, ...WEBHOOK_CONFIGURATIONS) ? departedWebhooks(live, desired) : undefined;
}

/** Of the fields for which the server has refused a dry run, those that no removal will have cleared by then. */
export function stillRefused(write: Write, refused: readonly string[]): string[] {
  const cleared = removalBefore(write)?.paths ?? [];
  return refused.filter((path) => !cleared.some((prefix) => path === prefix || path.startsWith(`${prefix}.`)));
}
