/** OLM's webhook configurations stay in force until the payload's are, so that no request goes unchecked. */
import { text } from '../../core/json/view.ts';
import { isWorkload } from '../../core/kube/kinds.ts';
import { managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { isKind, labelOf, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { valuesOf } from '../../core/kube/values.ts';
import { webhooksOf } from '../../core/kube/webhooks.ts';
import { LEFT_BY_OLM } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { servingSecrets } from '../../core/payload/serving-secrets.ts';
import { trusts } from '../model/olm-patches.ts';
import { OLM_CA_KEY, type OfOperator, type OlmStep } from '../model/olm.ts';
import { deletion, NEW_CERTIFICATE, REPLACED } from './olm.ts';

/** The objects on which the fate of one configuration depends. */
export type Successors<T> = { readonly replacements: readonly T[]; readonly secrets: readonly T[] };

/** If the payload has no webhook of the kind, OLM's ends with the Pods that serve it. */
export function successorsOf({ object, operator }: OfOperator, payload: Payload): Successors<ObjectRef> {
  const own = payload.index.objects.filter((entry) => entry.operator === operator.name);
  const configurations = own.filter((entry) => isKind(entry, object));
  return {
    replacements: configurations.length > 0 ? configurations : own.filter(isWorkload),
    secrets: servingSecrets(payload).flatMap(({ ref, request }) => (own.includes(request) ? [ref] : [])),
  };
}

const isInForce = (live: KubeObject | undefined): boolean =>
  live !== undefined &&
  managedFieldsHash(live) !== undefined &&
  labelOf(live, LEFT_BY_OLM) === undefined &&
  webhooksOf(live).every(({ clientConfig }) => clientConfig.caBundle || !clientConfig.service);

/** Not every issuer gives its CA, but the API server also accepts a certificate that is itself in the bundle. */
function certificatesIn(secret: KubeObject | undefined): string {
  const values = secret ? valuesOf(secret) : new Map<string, string>();
  const isOlms = values.has(OLM_CA_KEY) && !values.has('ca.crt');
  const keys = isOlms ? [] : ['ca.crt', 'tls.crt'];
  return keys.map((key) => Buffer.from(text(values.get(key)) ?? '', 'base64').toString()).join('');
}

export function planWebhook(old: OfOperator, live: Successors<KubeObject | undefined>): OlmStep[] {
  if (live.replacements.every(isInForce)) return [deletion(old, REPLACED)];
  const missing = live.secrets.map(certificatesIn).filter((certificates) => !trusts(old.object, certificates));
  const step = { ref: refOf(old.object), operator: old.operator.name, why: NEW_CERTIFICATE };
  return missing.length > 0 ? [{ ...step, action: 'trust', certificates: missing.join('') }] : [];
}
